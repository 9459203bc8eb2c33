/** In characters. `usual` is the most that GitHub takes in a comment. `least` holds the counts of all that is left out. */
export const MARKDOWN_LIMIT = { usual: 65_536, least: 1000 } as const
