import * as fs from "node:fs"
import { promisify } from "node:util"
import { companion, removeFile, replaceFileOpen, syncFolder, unlessMissing } from "../files.ts"
import type { JournalLog } from "../store/backend.ts"

export const fileLog = (path: string): JournalLog => {
  let file: number | undefined
  const close = async (): Promise<void> => {
    if (file !== undefined) fs.closeSync(file)
    file = undefined
  }
  return {
    name: `the file ${path}`,
    read: async () => unlessMissing(() => fs.readFileSync(path, "utf8")) ?? "",
    start: async (text) => {
      await close()
      file = replaceFileOpen(path, text)
    },
    append: async (text) => {
      fs.writeFileSync(file!, text)
      await promisify(fs.fdatasync)(file!)
    },
    remove: async () => {
      await close()
      removeFile(companion(path, "new"))
      if (!fs.existsSync(path)) return
      removeFile(path)
      syncFolder(path)
    },
    close,
  }
}
