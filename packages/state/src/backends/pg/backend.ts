import type { Backend, JournalLog, StateLock, StateSlot } from "../../store/backend.ts"
import { describeCause } from "../../store/error.ts"
import type { PG } from "../arguments.ts"
import type { BackendContext, Settings } from "../settings.ts"
import { Connection, connectionConfig } from "./connection.ts"
import { orNothing, Tables } from "./tables.ts"

/** While a workspace has no row to lock, Terraform locks this key instead. */
const TERRAFORM_CREATION_KEY = -1

/** OpenTofu's key for the same: the 32-bit FNV-1 hash of the table's place, negated. */
const creationKey = ({ schemaName, tableName }: Tables): number =>
  -Buffer.from(`${schemaName}\0${tableName}`).reduce(
    (hash, byte) => (Math.imul(hash, 0x01000193) ^ byte) >>> 0,
    0x811c9dc5,
  )

/** Advisory locks, which end with the connection. A workspace's key is the ID of its row. */
const advisoryLock = (connection: Connection, tables: Tables, workspace: string): StateLock => {
  let held = false
  const rowId = async (): Promise<string | undefined> =>
    (await orNothing(connection.query<{ id: string }>(`SELECT id FROM ${tables.states} WHERE name = $1`, workspace)))[0]
      ?.id
  const take = async (key: string | number, mode: "" | "_shared"): Promise<boolean> =>
    (await connection.query(`SELECT 1 WHERE pg_try_advisory_lock${mode}($1::bigint)`, key)).length > 0
  const takeAll = async (): Promise<boolean> => {
    // A run that began before the row existed holds only a creation key. Sharing those keys excludes such a run, and
    // not our own runs on other workspaces.
    const mode = (await rowId()) === undefined ? "" : "_shared"
    const key = creationKey(tables)
    if (!(await take(key, mode)) || !(await take(TERRAFORM_CREATION_KEY, "_shared"))) return false
    const id = await rowId()
    if (id === undefined) return mode === ""
    if (!(await take(id, ""))) return false
    const unlock = `SELECT pg_advisory_unlock${mode}($1::bigint), pg_advisory_unlock_shared($2::bigint)`
    await connection.query(unlock, key, TERRAFORM_CREATION_KEY)
    return true
  }
  const dropAll = (): Promise<unknown> => connection.query("SELECT pg_advisory_unlock_all()")
  return {
    acquire: async () => {
      held = await takeAll()
      if (held) return undefined
      await dropAll()
      return {}
    },
    release: async () => {
      if (!held) throw new Error("A lock in PostgreSQL ends with its connection, and cannot be released by another")
      held = false
      // Where the connection is broken, the lock is gone already.
      await dropAll().catch(() => undefined)
    },
  }
}

const journalRows = (connection: Connection, tables: Tables, workspace: string): JournalLog => {
  const { journals } = tables
  let position = 0
  return {
    name: `the rows of ${journals} with the name '${workspace}'`,
    read: async () => {
      const sql = `SELECT data FROM ${journals} WHERE name = $1 ORDER BY position`
      return (await orNothing(connection.query<{ data: string }>(sql, workspace))).map(({ data }) => data).join("")
    },
    start: async (text) => {
      const sql = `WITH old AS (DELETE FROM ${journals} WHERE name = $1 AND position > 0)
        INSERT INTO ${journals} VALUES ($1, 0, $2) ON CONFLICT (name, position) DO UPDATE SET data = excluded.data`
      try {
        await tables.create(connection)
        await connection.query(sql, workspace, text)
        position = 0
      } catch (cause) {
        throw new Error(`${describeCause(cause)} The journal needs this table: ${tables.journalDefinition}`)
      }
    },
    append: async (text) => {
      await connection.query(`INSERT INTO ${journals} VALUES ($1, $2, $3)`, workspace, ++position, text)
    },
    remove: async () => {
      await orNothing(connection.query(`DELETE FROM ${journals} WHERE name = $1`, workspace))
    },
  }
}

const pgSlot = (connection: Connection, tables: Tables, workspace: string): StateSlot => ({
  name: `the workspace "${workspace}" in ${tables.states}`,
  read: async () => {
    const sql = `SELECT data FROM ${tables.states} WHERE name = $1`
    const [row] = await orNothing(connection.query<{ data: string | null }>(sql, workspace))
    return row?.data ? Buffer.from(row.data) : undefined
  },
  write: async (bytes) => {
    await tables.create(connection)
    const sql = `INSERT INTO ${tables.states} (name, data) VALUES ($1, $2) ON CONFLICT (name) DO UPDATE SET data = excluded.data`
    await connection.query(sql, workspace, new TextDecoder().decode(bytes))
  },
  lock: advisoryLock(connection, tables, workspace),
  journal: journalRows(connection, tables, workspace),
  close: () => connection.close(),
})

export const pgBackend = (settings: Settings<typeof PG>, context: BackendContext): Backend => {
  const config = connectionConfig(settings.conn_str ?? context.env["PG_CONN_STR"] ?? "", context)
  const tables = new Tables(settings, context.env)
  const once = async <Row extends object>(sql: string, ...values: Array<string>): Promise<Array<Row>> => {
    const connection = await Connection.open(config)
    return orNothing(connection.query<Row>(sql, ...values)).finally(() => connection.close())
  }
  return {
    open: async (workspace) => pgSlot(await Connection.open(config), tables, workspace),
    workspaces: async () => (await once<{ name: string }>(`SELECT name FROM ${tables.states}`)).map(({ name }) => name),
    deleteWorkspace: async (name) => {
      await once(`DELETE FROM ${tables.states} WHERE name = $1`, name)
    },
  }
}
