export { derived } from "./derived.ts"
export { calculate, doubleValue, integerValue } from "./arithmetic.ts"
export type { Big } from "./big.ts"
export { listValue, mapValue, objectValue, setValue, sortedObjectValue, tupleValue } from "./collections.ts"
export { equals, identical } from "./compare.ts"
export { convert } from "./convert.ts"
export { applyDefaults, type TypeDefaults } from "./defaults.ts"
export { attribute, holdsInfinity, isMapping, isSensitive, isSequence, isWhollyKnown } from "./inspect.ts"
export { type Json, JsonNumber, RawJson } from "./json.ts"
export { JsonScanner, MalformedJson, parseJson } from "./json-scanner.ts"
export { stringifyJson } from "./json-stringify.ts"
export {
  checkMadeElements,
  checkMadeObjects,
  checkMadeText,
  checkTotalSize,
  LimitExceeded,
  limits,
  stringTooLong,
} from "./limits.ts"
export { sizeOf, textLength } from "./size.ts"
export { deepMarks, mark, removeMark, unmark, unmarkDeep } from "./marks.ts"
export { Mismatch } from "./mismatch.ts"
export { Num } from "./number.ts"
export type { Path, PathStep } from "./path.ts"
export { formatPath, getPath, markedPaths, markPaths, pathsEqual, transform, unknownAsNull } from "./paths.ts"
export { boolValue, dynamicValue, nullValue, numberValue, stringValue } from "./primitives.ts"
export { compareStrings } from "./strings.ts"
export type { CollectionType, DynamicType, ObjectType, PrimitiveType, TupleType, Type } from "./type.ts"
export { typeFromJson, typeToJson } from "./type-json.ts"
export {
  boolType,
  dynamicType,
  listType,
  mapType,
  numberType,
  objectType,
  setType,
  stringType,
  tupleType,
} from "./types.ts"
export {
  conformsTo,
  describeType,
  formatType,
  hasDynamic,
  isCollectionType,
  typesEqual,
  withoutOptional,
} from "./types.ts"
export { convertible, unify } from "./unify.ts"
export { hasKnownLength, unknownValue } from "./unknown.ts"
export { EPHEMERAL, SENSITIVE, UNKNOWN } from "./value.ts"
export type {
  BoolValue,
  MappingValue,
  Marks,
  NullValue,
  NumberValue,
  Refinements,
  SequenceValue,
  StringValue,
  UnknownValue,
  Value,
} from "./value.ts"
export { decodeJson, impliedValue, valueFromJson, valueToJson } from "./value-json.ts"
export { valueFromMsgpack, valueToMsgpack } from "./value-msgpack.ts"
