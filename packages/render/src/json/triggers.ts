import type { FailureMode, TriggerEvent } from "@planwright/model"

const pascalCase = (name: string): string => name.replace(/(?:^|_)(.)/g, (_, letter: string) => letter.toUpperCase())

export const eventName = (event: TriggerEvent): string => pascalCase(event)

export const failureModeName = (mode: FailureMode): string => `ActionOnFailure${pascalCase(mode)}`
