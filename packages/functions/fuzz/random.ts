export type Maker = () => string

/** A seeded source of choices. */
export class Random {
  private state: number

  constructor(seed: number) {
    this.state = seed
  }

  /** From 0 up to, but without, `limit`. */
  below(limit: number): number {
    this.state = (this.state + 0x9e3779b9) | 0
    const mixed = Math.imul(this.state ^ (this.state >>> 16), 0x21f0aaad)
    const again = Math.imul(mixed ^ (mixed >>> 15), 0x735a2d97)
    return Math.floor((((again ^ (again >>> 15)) >>> 0) / 2 ** 32) * limit)
  }

  percent(chance: number): boolean {
    return this.below(100) < chance
  }

  pick<T>(choices: ReadonlyArray<T>): T {
    return choices[this.below(choices.length)]!
  }

  /** One of the words of a text. */
  word(words: string): string {
    return this.pick(words.trim().split(/\s+/))
  }

  some(most: number, make: Maker): Array<string> {
    return Array.from({ length: this.below(most + 1) }, make)
  }

  /** Up to `most` pieces, joined. */
  mix(most: number, pieces: ReadonlyArray<string>): string {
    return this.some(most, () => this.pick(pieces)).join("")
  }

  /** Now and then, drops a character or puts in one of `noise`. */
  damaged(text: string, chance: number, noise: string): string {
    if (!this.percent(chance)) return text
    const characters = Array.from(text)
    characters.splice(this.below(characters.length + 1), this.below(2), this.mix(1, Array.from(noise)))
    return this.damaged(characters.join(""), chance / 2, noise)
  }
}
