import { once } from "node:events"
import { expect, onTestFinished, test } from "vitest"
import { openChannel } from "../src/plugin/channel.ts"
import { grpcServer } from "../src/serve/server.ts"

const MESSAGE = Buffer.of(0, 0, 0, 0, 1, 7)

test("a served provider outlasts a call that has ended before Node announces it", async () => {
  const server = grpcServer([{ path: "/test/List", handle: async () => MESSAGE }], undefined)
  await once(server.listen(0, "127.0.0.1"), "listening")
  const channel = openChannel({ network: "tcp", address: `127.0.0.1:${server.address().port}` })
  onTestFinished(() => {
    channel.close()
    server.close()
  })
  const call = () =>
    new Promise((resolve) => {
      const messages = []
      const end = (error) => resolve({ messages, error })
      channel.call("/test/List", MESSAGE, (message) => messages.push([...message]), end)
    })
  server.prependOnceListener("stream", (stream) => stream.destroy())
  expect((await call()).messages).toEqual([])
  expect(await call()).toEqual({ messages: [[7]], error: undefined })
})
