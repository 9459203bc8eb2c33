import { CallFailure } from "@planwright/hcl"
import {
  boolType,
  boolValue,
  compareStrings,
  dynamicType,
  dynamicValue,
  isWhollyKnown,
  listType,
  listValue,
  mark,
  type Marks,
  nullValue,
  stringType,
  tupleType,
  tupleValue,
  type Type,
  typesEqual,
  unify,
  unknownValue,
  type Value,
} from "@planwright/values"
import {
  anyList,
  anything,
  bigIntegerOf,
  checkItemCount,
  converted,
  define,
  elementTypeOf,
  type Family,
  integerOf,
  itemsOf,
  MARKED,
  number,
  parameter,
  stringList,
  textOf,
  UNSETTLED,
} from "./define.ts"
import { hasSequenceType, isCountable, lengthBounds } from "./lengths.ts"

export const notOrdered = ({ type }: Value, argument: number): CallFailure => {
  const advice = type.kind === "set" ? " The elements of a set have no positions: convert it with tolist first." : ""
  return new CallFailure(`A list or a tuple is required.${advice}`, argument)
}

export const notSequence = (argument: number): CallFailure =>
  new CallFailure("A list, a set or a tuple is required.", argument)

export const isOrdered = ({ type }: Value): boolean => type.kind === "list" || type.kind === "tuple"

/** Some of a sequence's elements: a tuple if it is one, and otherwise a list. */
const like = (sequence: Value, items: ReadonlyArray<Value>): Value =>
  mark(sequence.kind === "tuple" ? tupleValue(items) : listValue(elementTypeOf(sequence.type), items), sequence.marks)

const commonListType = (sequences: ReadonlyArray<Value>): Type | undefined => {
  if (sequences.length === 0) throw new CallFailure("At least one list is required.")
  return sequences.every(({ type }) => type.kind === "list") ? unify(sequences.map(({ type }) => type)) : undefined
}

const wrappedIndex = (index: Value, length: number): number => {
  const position = integerOf(index, 1)
  if (length === 0) throw new CallFailure("An empty list has no element to give.", 0)
  const rest = Number.isSafeInteger(position) ? position % length : Number(bigIntegerOf(index, 1) % BigInt(length))
  return (rest + length) % length
}

const sliceBounds = (length: number, ...bounds: [Value, Value]): Array<number | undefined> => {
  const [start, end] = bounds.map((bound, side) => {
    if (bound.kind === "unknown") return undefined
    const index = integerOf(bound, side + 1)
    if (index < 0) throw new CallFailure("The index must not be negative.", side + 1)
    if (index > length) throw new CallFailure("The index must not be past the end of the list.", side + 1)
    return index
  })
  if ((start ?? 0) > (end ?? Infinity)) throw new CallFailure("The start must not be after the end.", 1)
  return [start, end]
}

const coalescedType = (values: ReadonlyArray<Value>): Type => {
  const type = values.length === 0 ? dynamicType : unify(values.map((value) => value.type))
  if (type === undefined) throw new CallFailure("The arguments must all be convertible to one type.")
  return type
}

const coalescedListType = (lists: ReadonlyArray<Value>): Type => {
  for (const [position, list] of lists.entries()) {
    if (list.kind === "unknown") return dynamicType
    if (!isOrdered(list)) throw notOrdered(list, position)
  }
  const type = lists[0]?.type
  return type && lists.every((list) => typesEqual(list.type, type)) ? type : dynamicType
}

const notOne = (): CallFailure => new CallFailure("A list, set or tuple of at most one element is required.", 0)

const soleType = ({ type }: Value): Type => {
  if (type.kind === "list" || type.kind === "set") return type.element
  if (type.kind !== "tuple" || type.elements.length > 1) throw notOne()
  return type.elements[0] ?? dynamicType
}

const flatten = (outermost: Value): Value => {
  if (!hasSequenceType(outermost)) throw notSequence(0)
  const flat: Array<Value> = []
  let marks: Marks = 0
  let known = true
  const visit = (value: Value): void => {
    if (value.kind === "null" || !hasSequenceType(value)) {
      if (value.kind === "unknown" && value.type.kind === "dynamic" && value.marks === 0) known = false
      return checkItemCount(flat.push(value))
    }
    marks |= value.marks
    if (isCountable(value)) itemsOf(value).forEach(visit)
    else known = false
  }
  visit(outermost)
  return mark(known ? tupleValue(flat) : dynamicValue, marks)
}

export const sequenceFunctions: Family = {
  alltrue: define({
    parameters: [parameter("list", listType(boolType))],
    returns: boolType,
    call: ([list]) => {
      const first = itemsOf(list).find((item) => item.value !== true)
      return first?.kind === "unknown" ? unknownValue(boolType) : boolValue(first === undefined)
    },
  }),

  anytrue: define({
    parameters: [parameter("list", listType(boolType))],
    returns: boolType,
    call: ([list]) => {
      const found = itemsOf(list).some((item) => item.value === true)
      return found || isWhollyKnown(list) ? boolValue(found) : unknownValue(boolType)
    },
  }),

  chunklist: define({
    parameters: [parameter("list", anyList, MARKED), number("size", MARKED)],
    returns: ([list]) => listType(list.type),
    call: ([list, size]) => {
      const items = itemsOf(list)
      const length = integerOf(size, 1) || items.length
      if (length < 0) throw new CallFailure("The size must not be negative.", 1)
      const chunks: Array<Value> = []
      for (let at = 0; at < items.length; at += length) {
        chunks.push(listValue(elementTypeOf(list.type), items.slice(at, at + length)))
      }
      return mark(listValue(list.type, chunks), list.marks | size.marks)
    },
  }),

  coalesce: define({
    parameters: [],
    variadic: anything("vals", UNSETTLED),
    returns: coalescedType,
    call: (values) => {
      const type = coalescedType(values)
      for (const [position, value] of values.entries()) {
        const candidate = converted(value, type, position)
        if (candidate.kind === "unknown") return unknownValue(type)
        if (candidate.kind !== "null" && candidate.value !== "") return candidate
      }
      throw new CallFailure("Every argument is null or an empty string.")
    },
  }),

  coalescelist: define({
    parameters: [],
    variadic: anything("vals", UNSETTLED),
    returns: coalescedListType,
    call: (lists) => {
      const type = coalescedListType(lists)
      const first = lists.find((list) => list.kind === "unknown" || (list.kind !== "null" && itemsOf(list).length > 0))
      if (first === undefined) throw new CallFailure("Every argument is null or empty.")
      return first.kind === "unknown" ? unknownValue(type) : first
    },
  }),

  compact: define({
    parameters: [parameter("list", stringList)],
    returns: stringList,
    call: ([list]) =>
      isWhollyKnown(list)
        ? like(
            list,
            itemsOf(list).filter((item) => item.value),
          )
        : unknownValue(stringList),
  }),

  concat: define({
    parameters: [],
    variadic: anything("seqs", MARKED),
    returns: (sequences) => {
      const common = commonListType(sequences)
      if (common) return common
      const types: Array<ReadonlyArray<Type>> = []
      for (const [position, sequence] of sequences.entries()) {
        if (!isOrdered(sequence)) throw notOrdered(sequence, position)
        if (sequence.type.kind === "tuple") types.push(sequence.type.elements)
        else if (sequence.kind === "unknown") return dynamicType
        else types.push(itemsOf(sequence).map((item) => item.type))
      }
      return tupleType(types.flat())
    },
    call: (sequences) => {
      const common = commonListType(sequences)
      const items: Array<Value> = []
      let marks: Marks = 0
      for (const [position, sequence] of sequences.entries()) {
        if (!isOrdered(sequence)) throw notOrdered(sequence, position)
        checkItemCount(items.length + itemsOf(sequence).length)
        for (const item of itemsOf(common ? converted(sequence, common, position) : sequence)) items.push(item)
        marks |= sequence.marks
      }
      return mark(common ? listValue(elementTypeOf(common), items) : tupleValue(items), marks)
    },
  }),

  element: define({
    parameters: [anything("list", MARKED), number("index")],
    neverNull: false,
    returns: ([list, index]) => {
      if (!isOrdered(list)) throw notOrdered(list, 0)
      if (list.type.kind !== "tuple" || index.kind === "unknown") return elementTypeOf(list.type)
      return list.type.elements[wrappedIndex(index, list.type.elements.length)]!
    },
    call: ([list, index]) => {
      if (!isOrdered(list)) throw notOrdered(list, 0)
      return mark(itemsOf(list)[wrappedIndex(index, itemsOf(list).length)]!, list.marks)
    },
  }),

  flatten: define({ parameters: [anything("list", MARKED)], returns: dynamicType, call: ([list]) => flatten(list) }),

  one: define({
    parameters: [anything("list")],
    neverNull: false,
    returns: ([list]) => soleType(list),
    call: ([list]) => {
      const type = soleType(list)
      if (!isCountable(list)) return unknownValue(type)
      if (itemsOf(list).length > 1) throw notOne()
      return itemsOf(list)[0] ?? nullValue(type)
    },
  }),

  reverse: define({
    parameters: [anything("list", MARKED)],
    returns: ([list]) => {
      if (!hasSequenceType(list)) throw notSequence(0)
      return list.type.kind === "tuple"
        ? tupleType(list.type.elements.toReversed())
        : listType(elementTypeOf(list.type))
    },
    call: ([list]) => {
      if (!hasSequenceType(list)) throw notSequence(0)
      return like(list, itemsOf(list).toReversed())
    },
  }),

  slice: define({
    parameters: [anything("list", MARKED), number("start_index"), number("end_index")],
    returns: ([list, from, to]) => {
      if (!isOrdered(list)) throw notOrdered(list, 0)
      const length = list.kind === "unknown" && list.type.kind === "list" ? Infinity : lengthBounds(list).most
      const [start, end] = sliceBounds(length, from, to)
      if (list.type.kind !== "tuple") return list.type
      return start === undefined || end === undefined ? dynamicType : tupleType(list.type.elements.slice(start, end))
    },
    call: ([list, from, to]) => {
      if (!isOrdered(list)) throw notOrdered(list, 0)
      return like(list, itemsOf(list).slice(...sliceBounds(itemsOf(list).length, from, to)))
    },
  }),

  sort: define({
    parameters: [parameter("list", stringList, { allowUnknown: true })],
    returns: stringList,
    call: ([list]) => {
      if (!isWhollyKnown(list)) {
        const { least, most } = lengthBounds(list)
        return unknownValue(stringList, { notNull: true, minLength: least, maxLength: most })
      }
      const items = itemsOf(list)
      if (items.some((item) => item.kind === "null")) throw new CallFailure("A null element cannot be sorted.", 0)
      return listValue(
        stringType,
        items.toSorted((a, b) => compareStrings(textOf(a), textOf(b))),
      )
    },
  }),
}
