import type { Duplex } from "node:stream"
import { delimited } from "./framing.ts"
import { HeaderReader } from "./hpack.ts"
import type { Header } from "./hpack.ts"

const PREFACE = Buffer.from("PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n")
const FRAME_HEADER = 9
const [DATA, HEADERS, RESET, SETTINGS, PING, GO_AWAY, WINDOW_UPDATE, CONTINUATION] = [0, 1, 3, 4, 6, 7, 8, 9]
const [END_STREAM, ACK, END_HEADERS, PADDED, PRIORITY] = [1, 1, 4, 8, 32]
const [ENABLE_PUSH, MAX_STREAMS, INITIAL_WINDOW] = [2, 3, 4]
const [REFUSED_STREAM, CANCEL] = [7, 8]

/** What both sides assume until they hear otherwise. */
const DEFAULT_WINDOW = 65_535
const FRAME_SIZE = 16_384

/** We take answers as fast as they come, so flow control is only kept from ever stopping one. */
const OUR_WINDOW = 1 << 30

/** Go's server measures the link with a ping whenever none is outstanding. A prompt reply would double the writes. */
const PING_DELAY = 20

export interface Listener {
  headers(headers: ReadonlyArray<Header>): void
  data(chunk: Buffer): void
  /**
   * Called once. There is a `fault` unless the server ended its answer in order. With `unprocessed` the server has said
   * that it did nothing with the request, which is then safe to send again.
   */
  end(fault: string | undefined, unprocessed?: boolean): void
}

interface Stream {
  /** 0 until it is opened. */
  id: number
  readonly head: Buffer
  /** What is left to send. */
  body: Buffer
  window: number
  received: number
  readonly listener: Listener
}

interface Frame {
  readonly type: number
  readonly flags: number
  readonly id: number
  readonly payload: Buffer
}

const bytesOf = (frames: ReadonlyArray<Frame>): Buffer => {
  const bytes = Buffer.allocUnsafe(frames.reduce((size, { payload }) => size + FRAME_HEADER + payload.length, 0))
  const view = new DataView(bytes.buffer, bytes.byteOffset)
  let at = 0
  for (const { type, flags, id, payload } of frames) {
    view.setUint32(at, (payload.length << 8) | type)
    view.setUint8(at + 4, flags)
    view.setUint32(at + 5, id)
    bytes.set(payload, at + FRAME_HEADER)
    at += FRAME_HEADER + payload.length
  }
  return bytes
}

const uint32 = (value: number): Buffer => Buffer.of(value >>> 24, value >>> 16, value >>> 8, value)
const setting = (id: number, value: number): Buffer => Buffer.concat([Buffer.of(0, id), uint32(value)])

/**
 * The client's side of an HTTP/2 connection (RFC 9113), for requests that are sent whole. `node:http2` makes a duplex
 * stream of each, which takes longer than planning the resource that it is for.
 */
export class Http2Client {
  /** Why no request can be made any more. */
  fault: string | undefined
  /** The server has asked for a new connection. It still answers the requests that it has taken. */
  wasDismissed = false
  readonly #socket: Duplex
  readonly #reader = new HeaderReader()
  readonly #open = new Map<number, Stream>()
  /** Those that wait to be opened, or for room in a window. */
  readonly #unsent = new Set<Stream>()
  #output: Array<Frame> = []
  #nextId = 1
  #window = DEFAULT_WINDOW
  #streamWindow = DEFAULT_WINDOW
  #mostStreams = Infinity
  #received = 0
  #partial: { readonly block: Buffer; readonly flags: number } | undefined

  constructor(socket: Duplex) {
    this.#socket = socket
    const frames = delimited(
      FRAME_HEADER,
      (data, at) => data.readUIntBE(at, 3),
      (frame) => this.#take(frame),
    )
    socket.on("data", frames)
    socket.on("error", (cause) => this.close(cause.message))
    socket.on("close", () => this.close())
    socket.write(PREFACE)
    this.#send(SETTINGS, 0, 0, Buffer.concat([setting(ENABLE_PUSH, 0), setting(INITIAL_WINDOW, OUR_WINDOW)]))
    this.#send(WINDOW_UPDATE, 0, 0, uint32(OUR_WINDOW - DEFAULT_WINDOW))
  }

  /** `head` is a header block, and `body` is not empty. Returns a way to cancel the request. */
  request(head: Buffer, body: Buffer, listener: Listener): () => void {
    const stream: Stream = { id: 0, head, body, window: 0, received: 0, listener }
    if (this.fault !== undefined) listener.end(this.fault)
    else {
      this.#unsent.add(stream)
      this.#advance(stream)
    }
    return () => this.#end(stream, "the call was cancelled", "cancelled")
  }

  close(fault = "the connection closed"): void {
    this.fault ??= fault
    this.#socket.destroy()
    for (const stream of [...this.#open.values(), ...this.#unsent]) this.#end(stream, fault)
  }

  /** Frames that are made together go out in one write, which also spares the server a wake-up for each. */
  #send(type: number, flags: number, id: number, payload: Buffer): void {
    if (this.#output.push({ type, flags, id, payload }) > 1) return
    process.nextTick(() => {
      if (!this.#socket.destroyed) this.#socket.write(bytesOf(this.#output))
      this.#output = []
    })
  }

  #advance(stream: Stream): void {
    if (stream.id === 0) {
      if (this.#open.size >= this.#mostStreams || this.fault !== undefined) return
      stream.id = this.#nextId
      stream.window = this.#streamWindow
      this.#nextId += 2
      this.#open.set(stream.id, stream)
      this.#send(HEADERS, END_HEADERS, stream.id, stream.head)
    }
    for (;;) {
      const { body } = stream
      const size = Math.min(body.length, FRAME_SIZE, this.#window, stream.window)
      if (size <= 0) return
      this.#window -= size
      stream.window -= size
      if (size === body.length) {
        this.#unsent.delete(stream)
        return this.#send(DATA, END_STREAM, stream.id, body)
      }
      this.#send(DATA, 0, stream.id, body.subarray(0, size))
      stream.body = body.subarray(size)
    }
  }

  #advanceAll(): void {
    for (const stream of this.#unsent) this.#advance(stream)
  }

  #end(stream: Stream, fault: string | undefined, how?: "cancelled" | "unprocessed"): void {
    const [wasOpen, wasUnsent] = [this.#open.delete(stream.id), this.#unsent.delete(stream)]
    if (!wasOpen && !wasUnsent) return
    if (wasOpen && (how === "cancelled" || wasUnsent)) this.#send(RESET, 0, stream.id, uint32(CANCEL))
    if (this.#open.size + 1 === this.#mostStreams) this.#advanceAll()
    stream.listener.end(fault, how === "unprocessed")
    this.#closeIfDrained()
  }

  #closeIfDrained(): void {
    if (this.wasDismissed && this.#open.size + this.#unsent.size === 0) this.#socket.destroy()
  }

  #take(frame: Buffer): void {
    if (this.#socket.destroyed) return
    let deliver: (() => void) | undefined
    try {
      deliver = this.#decode(frame[3]!, frame[4]!, frame.readUInt32BE(5) & 0x7fffffff, frame.subarray(FRAME_HEADER))
    } catch (cause) {
      return this.close(`its HTTP/2 cannot be read (${(cause as Error).message})`)
    }
    deliver?.()
  }

  /** Returns what to tell the listeners, whose own faults are not the server's. */
  #decode(type: number, flags: number, id: number, payload: Buffer): (() => void) | undefined {
    const stream = this.#open.get(id)
    if (type === DATA) {
      this.#replenish(stream, payload.length)
      return stream && this.#deliver(stream, flags, unpadded(payload, flags))
    }
    if (type === HEADERS || type === CONTINUATION) {
      const earlier = this.#partial
      const block = earlier
        ? Buffer.concat([earlier.block, payload])
        : unpadded(payload, flags).subarray(flags & PRIORITY ? 5 : 0)
      const opening = earlier?.flags ?? flags
      this.#partial = flags & END_HEADERS ? undefined : { block, flags: opening }
      // A block changes the table even when its stream has been cancelled.
      const headers = this.#partial ? undefined : this.#reader.read(block)
      return stream && headers && this.#deliver(stream, opening, headers)
    }
    if (type === RESET && stream) {
      const code = payload.readUInt32BE()
      this.#unsent.delete(stream)
      const how = code === REFUSED_STREAM ? "unprocessed" : undefined
      return () => this.#end(stream, `it reset the call, with code ${code}`, how)
    }
    if (type === GO_AWAY) {
      const last = payload.readUInt32BE() & 0x7fffffff
      const fault = (this.fault ??= "it is shutting down")
      const refused = [...this.#open.values(), ...this.#unsent].filter((each) => each.id === 0 || each.id > last)
      this.wasDismissed = true
      return () => {
        for (const each of refused) this.#end(each, fault, "unprocessed")
        this.#closeIfDrained()
      }
    }
    if (type === PING && !(flags & ACK)) setTimeout(() => this.#send(PING, ACK, 0, payload), PING_DELAY).unref()
    else if (type === SETTINGS && !(flags & ACK)) this.#configure(payload)
    else if (type === WINDOW_UPDATE) {
      const room = payload.readUInt32BE() & 0x7fffffff
      if (id === 0) this.#window += room
      else if (stream) stream.window += room
      this.#advanceAll()
    }
    return undefined
  }

  #deliver(stream: Stream, flags: number, content: Buffer | ReadonlyArray<Header>): () => void {
    return () => {
      if (Buffer.isBuffer(content)) stream.listener.data(content)
      else stream.listener.headers(content)
      if (flags & END_STREAM) this.#end(stream, undefined)
    }
  }

  #replenish(stream: Stream | undefined, size: number): void {
    if ((this.#received += size) > OUR_WINDOW / 2) {
      this.#send(WINDOW_UPDATE, 0, 0, uint32(this.#received))
      this.#received = 0
    }
    if (stream && (stream.received += size) > OUR_WINDOW / 2) {
      this.#send(WINDOW_UPDATE, 0, stream.id, uint32(stream.received))
      stream.received = 0
    }
  }

  #configure(settings: Buffer): void {
    for (let at = 0; at < settings.length; at += 6) {
      const [id, value] = [settings.readUInt16BE(at), settings.readUInt32BE(at + 2)]
      if (id === MAX_STREAMS) this.#mostStreams = value
      if (id !== INITIAL_WINDOW) continue
      for (const stream of this.#open.values()) stream.window += value - this.#streamWindow
      this.#streamWindow = value
    }
    this.#send(SETTINGS, ACK, 0, Buffer.of())
    this.#advanceAll()
  }
}

const unpadded = (payload: Buffer, flags: number): Buffer =>
  flags & PADDED ? payload.subarray(1, payload.length - payload.readUInt8()) : payload
