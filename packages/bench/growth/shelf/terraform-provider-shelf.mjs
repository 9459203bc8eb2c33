#!/usr/bin/env node
// A provider with a list that never ends, for the workload of `query`.
import { defineProvider, serveProvider } from "../../../../dist/provider.mjs"

const attributes = { title: { type: "string", required: true } }

await serveProvider(
  defineProvider({})
    .resource("shelf_book", {
      attributes,
      identity: { attributes, of: ({ title }) => ({ title }) },
      create: () => ({}),
    })
    .listResource("shelf_book", {
      *list() {
        for (let at = 0; ; at++) yield { displayName: `Book ${at}`, object: { title: `book-${at}` } }
      },
    }),
)
