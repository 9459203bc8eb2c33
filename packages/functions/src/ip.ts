export interface Address {
  readonly width: 32 | 128
  readonly bits: bigint
}

/** The first address of a range, and the length of its prefix. */
export interface Network extends Address {
  readonly length: number
}

/** Leading zeros are allowed, and do not mean octal. */
const parseFour = (text: string): number | undefined => {
  const parts = /^(\d+)\.(\d+)\.(\d+)\.(\d+)$/.exec(text)
  if (!parts) return undefined
  let bits = 0
  for (let index = 1; index <= 4; index++) {
    const octet = Number(parts[index])
    if (octet > 255) return undefined
    bits = bits * 256 + octet
  }
  return bits
}

const parseSix = (text: string): bigint | undefined => {
  const lastGroup = text.lastIndexOf(":") + 1
  const four = parseFour(text.slice(lastGroup))
  const plain =
    four === undefined
      ? text
      : `${text.slice(0, lastGroup)}${(four >>> 16).toString(16)}:${(four & 0xffff).toString(16)}`
  const [head = [], tail, surplus] = plain.split("::").map((half) => (half === "" ? [] : half.split(":")))
  const missing = 8 - head.length - (tail?.length ?? 0)
  if (surplus || (tail ? missing < 1 : missing !== 0)) return undefined
  const groups = [...head, ...Array.from({ length: missing }, () => "0"), ...(tail ?? [])]
  if (!groups.every((group) => /^0*[\da-f]{1,4}$/i.test(group))) return undefined
  return groups.reduce((bits, group) => (bits << 16n) | BigInt(`0x${group}`), 0n)
}

export const parseAddress = (text: string): Address | undefined => {
  const four = parseFour(text)
  if (four !== undefined) return { width: 32, bits: BigInt(four) }
  const six = parseSix(text)
  return six === undefined ? undefined : { width: 128, bits: six }
}

export const parseNetwork = (text: string): Network | undefined => {
  const slash = text.indexOf("/")
  const digits = text.slice(slash + 1)
  const address = slash > 0 && /^\d+$/.test(digits) ? parseAddress(text.slice(0, slash)) : undefined
  const length = Number(digits)
  if (!address || length > address.width) return undefined
  const hostBits = BigInt(address.width - length)
  return { width: address.width, bits: (address.bits >> hostBits) << hostBits, length }
}

/** An IPv4 address within IPv6 (`::ffff:10.0.0.1`) counts as IPv4. */
export const unmapped = (address: Address): Address =>
  address.width === 128 && address.bits >> 32n === 0xffffn ? { width: 32, bits: address.bits & 0xffffffffn } : address

export const formatAddress = (address: Address): string => {
  const { width, bits } = unmapped(address)
  if (width === 32) {
    const four = Number(bits)
    return `${four >>> 24}.${(four >>> 16) & 255}.${(four >>> 8) & 255}.${four & 255}`
  }
  const text = Array.from({ length: 8 }, (_, group) =>
    ((bits >> BigInt(112 - 16 * group)) & 0xffffn).toString(16),
  ).join(":")
  const zeros = (run: string): number => run.replaceAll(":", "").length
  const [longest] = [...text.matchAll(/(?:^|:)0(?::0)+(?::|$)/g)].sort((a, b) => zeros(b[0]) - zeros(a[0]))
  return longest ? `${text.slice(0, longest.index)}::${text.slice(longest.index + longest[0].length)}` : text
}

export const formatNetwork = (network: Network): string =>
  `${formatAddress(network)}/${Math.max(0, network.length - network.width + unmapped(network).width)}`
