---@meta
---The parts of the server's messages that several modules read.

---@class nightdesk.Usage
---@field inputTokens integer
---@field cacheReadTokens integer
---@field cacheWriteTokens integer
---@field outputTokens integer
---@field cost number

---@class nightdesk.Approval
---@field kind "edit"|"command"|"read"|"save"|"fetch"|"tool"|"confirm"
---@field title string
---@field subject string
---@field detail string
---@field before? string
---@field after? string
---@field always string What "always" would cover; empty where it is not on offer.
---@field sessionId string

---@class nightdesk.Verdict
---@field decision "once"|"always"|"reject"
---@field reason? string

---@class nightdesk.Problem
---@field message string
---@field line integer From 1.
---@field severity "error"|"warning"|"information"|"hint"
---@field source string

---@class nightdesk.Context
---@field file? string
---@field selection? { text: string, startLine: integer, endLine: integer }
---@field diagnostics? nightdesk.Problem[]

---@class nightdesk.Event One of the union in server/core/events.py.
---@field type string
---@field sessionId string
---@field subagent string
---@field [string] any
