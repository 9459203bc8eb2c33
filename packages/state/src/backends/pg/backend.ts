import type { Database } from "../../objects/database.ts"
import { DEFAULT_HISTORY_DAYS, makeObjectStore } from "../../objects/makeObjectStore.ts"
import { changedMeanwhile } from "../../store/backend.ts"
import type { Backend, StateSlot } from "../../store/backend.ts"
import { attempt } from "../../store/error.ts"
import { makeStore } from "../../store/makeStore.ts"
import type { StateStore } from "../../store/store.ts"
import type { PG } from "../arguments.ts"
import { serverAt } from "../location.ts"
import type { BackendContext, Settings } from "../settings.ts"
import { connectionConfig } from "./config.ts"
import { Connection } from "./connection.ts"
import type { Query } from "./connection.ts"
import { Expected } from "./expected.ts"
import { JournalRows } from "./journal.ts"
import { AdvisoryLock, dropLocks } from "./lock.ts"
import { PgLink } from "./objects/link.ts"
import { Place } from "./objects/place.ts"
import { ObjectTables } from "./objects/schema.ts"
import { orNothing, Tables } from "./tables.ts"

const pgSlot = (connection: Connection, tables: Tables, workspace: string): StateSlot => {
  const lock = new AdvisoryLock(connection, tables, workspace)
  const journal = new JournalRows(connection, tables, workspace)
  const expected = new Expected()
  const stateText = async (query: Query): Promise<string> => {
    const sql = `SELECT data FROM ${tables.states} WHERE name = $1`
    return (await orNothing(query<{ data: string | null }>(sql, workspace)))[0]?.data ?? ""
  }
  connection.resume = async (query) => {
    if (!lock.isHeld && !journal.isOccupied) return true
    if ((lock.isHeld && !(await lock.take(query))) || (journal.isOccupied && !(await journal.take(query)))) {
      await dropLocks(query)
      return false
    }
    if (expected.matches(await stateText(query)) && (await journal.isUntouched(query))) return true
    throw changedMeanwhile()
  }
  return {
    name: `the workspace "${workspace}" in ${tables.states}`,
    read: async () => {
      const bytes = Buffer.from(await connection.run(stateText))
      expected.read(bytes)
      return bytes.length > 0 ? bytes : undefined
    },
    write: async (bytes) => {
      await tables.create(connection, "states")
      const sql = `INSERT INTO ${tables.states} (name, data) VALUES ($1, $2) ON CONFLICT (name) DO UPDATE SET data = excluded.data`
      await expected.replace(bytes, () => connection.query(sql, workspace, new TextDecoder().decode(bytes)))
    },
    lock,
    journal,
    close: () => connection.close(),
  }
}

const historyDays = ({ layout, history_days: days }: Settings<typeof PG>): number => {
  if (days !== undefined && layout !== "objects") throw new Error('"history_days" needs layout = "objects"')
  if (days === 0) throw new Error('"history_days" must be at least 1, since running plans read the history')
  return days ?? DEFAULT_HISTORY_DAYS
}

export const pgStore = (settings: Settings<typeof PG>, context: BackendContext): StateStore => {
  const { layout = "snapshot" } = settings
  if (layout !== "snapshot" && layout !== "objects") {
    throw new Error(`"layout" must be "snapshot" or "objects", not ${JSON.stringify(layout)}`)
  }
  const objectSettings = { historyDays: historyDays(settings), rootDir: context.rootDir }
  const config = connectionConfig(settings.conn_str ?? context.env["PG_CONN_STR"] ?? "", context)
  const tables = new Tables(settings, context.env)
  const once = async <Row extends object>(sql: string, ...values: Array<string>): Promise<Array<Row>> => {
    const connection = await Connection.open(config)
    return orNothing(connection.query<Row>(sql, ...values)).finally(() => connection.close())
  }
  const namesIn = async (table: string): Promise<ReadonlyArray<string>> =>
    (await once<{ name: string }>(`SELECT name FROM ${table}`)).map(({ name }) => name)
  const snapshots: Backend = {
    open: async (workspace) => pgSlot(await Connection.open(config), tables, workspace),
    workspaces: () => namesIn(tables.states),
    deleteWorkspace: async (name) => {
      await once(`DELETE FROM ${tables.states} WHERE name = $1`, name)
    },
  }
  const objects: Database = {
    connect: async (workspace, options) =>
      PgLink.open(await Connection.open(config), new Place(new ObjectTables(tables), workspace, options)),
    // Another engine may have deleted a workspace's marker, but not its rows.
    workspaces: async () => [...(await namesIn(tables.states)), ...(await namesIn(new ObjectTables(tables).heads))],
  }
  // One server can be reached under many names, but it started at only one microsecond.
  const place = async (): Promise<string> => {
    const sql = "SELECT concat(extract(epoch FROM pg_postmaster_start_time()), ' ', current_database()) AS server"
    return `${(await once<{ server: string }>(sql))[0]!.server} ${tables.states}`
  }
  return {
    ...(layout === "objects" ? makeObjectStore(objects, objectSettings) : makeStore(snapshots, context)),
    location: `${serverAt(config.host ?? "localhost", config.port)}/${config.database} ${tables.states}`,
    place: () => attempt("Failed to open state", place),
  }
}
