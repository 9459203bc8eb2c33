const MIB = 1024 ** 2
const GIB = 1024 ** 3

/** The largest providers unpack to about 1 GiB. */
export const limits = {
  documentBytes: 32 * MIB,
  downloadBytes: 2 * GIB,
  unpackedBytes: 4 * GIB,
  archiveEntries: 200_000,
}

export const describeSize = (bytes: number): string => (bytes >= GIB ? `${bytes / GIB} GiB` : `${bytes / MIB} MiB`)
