---@meta
---The parts of the server's messages that several modules read.

---@class nightdesk.Usage
---@field inputTokens integer
---@field cacheReadTokens integer
---@field cacheWriteTokens integer
---@field outputTokens integer
---@field cost number
---@field estimatedCost number The part of `cost` that rests on a default price.

---@class nightdesk.Approval
---@field kind "edit"|"command"|"read"|"save"|"fetch"|"tool"|"confirm"
---@field title string
---@field subject string
---@field detail string
---@field before? string
---@field after? string
---@field files { path: string, name: string, before: string, after: string }[] Of an edit of several.
---@field always string What "always" would cover; empty where it is not on offer.
---@field sessionId string

---@class nightdesk.Verdict
---@field decision "once"|"always"|"reject"|"unanswered"
---@field reason? string
---@field files? string[] The paths that are accepted, if not all.

---@class nightdesk.Remedy
---@field title string
---@field command string
---@field argument table
---@field askFor string A field of the argument that the user must fill in first.

---@class nightdesk.Problem
---@field message string
---@field line integer From 1.
---@field severity? "error"|"warning"|"information"|"hint"
---@field source? string
---@field path? string

---@class nightdesk.Context
---@field file? string
---@field selection? { text: string, startLine: integer, endLine: integer }
---@field diagnostics? nightdesk.Problem[]

---@class nightdesk.Event One of the union in server/core/events.py.
---@field type string
---@field sessionId string
---@field subagent string
---@field [string] any
