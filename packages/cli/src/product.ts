import { basename } from "node:path"
import type { Io } from "./io.ts"

/** The engine whose name we were started under, through a link. */
export const standsInFor = ({ program }: Io): "OpenTofu" | "Terraform" | undefined => {
  const name = basename(program).replace(/\.(exe|cmd|[cm]?js)$/i, "")
  return name === "tofu" ? "OpenTofu" : name === "terraform" ? "Terraform" : undefined
}
