---What each of the server's events adds to the chat.
local remedies = require("nightdesk.remedies")
local text = require("nightdesk.text")

local M = {}

local LIVE_BYTES = 4000
local STOPS = {
  cancelled = "Cancelled.",
  budget = "Stopped at the turn's limit.",
  error = "The turn ended with an error.",
  interrupted = "The turn was cut short.",
  running = "The turn is still running elsewhere.",
}

---@type table<string, fun(chat: nightdesk.Chat, event: table)>
local on = {}

local function note(chat, message, highlight)
  chat:add({ kind = "note", text = message, highlight = highlight })
end

function on.text(chat, event)
  local block = chat.streamed[event.block] or chat:say("Nightdesk", { kind = event.type, text = "" })
  chat.streamed[event.block], block.text = block, block.text .. event.text
  chat.page:touch(block)
end

on.reasoning = on.text

function on.retry(chat, event)
  for _, id in ipairs(event.void) do
    local block = chat.streamed[id]
    if block then
      block.text = ""
      chat.page:touch(block)
    end
  end
  note(chat, ("Trying again in %.0f s: %s"):format(event.waitSeconds, event.reason))
end

function on.toolStart(chat, event)
  local call, parent =
    { kind = "tool", name = event.name, title = event.title, text = "" }, chat.calls[event.subagent]
  chat.calls[event.subagent .. event.callId] = call
  if parent then
    parent.steps = parent.steps or {}
    table.insert(parent.steps, call)
    chat.page:touch(parent)
  else
    chat:say("Nightdesk", call)
  end
end

function on.toolOutput(chat, event)
  local call = chat.calls[event.subagent .. event.callId]
  if call then
    call.text = (call.text .. event.text):sub(-LIVE_BYTES)
    chat.page:touch(call)
  end
end

function on.toolEnd(chat, event)
  local call = chat.calls[event.subagent .. event.callId]
  if call then
    local output = event.outcome == "interrupted" and call.text or ""
    call.outcome, call.text = event.outcome, output .. event.result
    chat.calls[event.subagent .. event.callId] = nil
    chat.page:touch(chat.calls[event.subagent] or call)
  end
end

function on.usage(chat, event)
  if event.sessionId == "" then
    return
  elseif event.contextTokens > 0 then
    chat.spent.window, chat.spent.fill = event.contextWindow, event.contextTokens
  end
  chat:count(event.usage)
end

function on.turnStart(chat, event)
  chat.streamed = {}
  local status = chat.project.status or {}
  chat.project.status = vim.tbl_extend("force", status, { model = event.model, approval = event.approval })
  chat.project:changed()
end

local function summarise(chat, files)
  local rows, added, removed = {}, 0, 0
  for index, file in ipairs(files) do
    rows[index] = { file.path, ("+%d -%d"):format(file.added, file.removed), file.status }
    added, removed = added + file.added, removed + file.removed
  end
  local title = ("Changed %s, +%d -%d (`gd` shows)"):format(text.counted(#files, "file"), added, removed)
  chat:add({ kind = "details", title = title, text = table.concat(text.columns(rows), "\n") })
end

function on.turnEnd(chat, event)
  if event.changes[1] then
    summarise(chat, event.changes)
  end
  if event.sessionId ~= "" then
    M.show_stop(chat, event.stop)
  end
  if event.plan then
    chat.offers:add("Accept the plan and start work", function()
      chat:accept_plan()
    end)
  end
  if not chat.panel:visible() and event.stop == "done" then
    text.notice("answered (:Nightdesk chat)")
  end
end

function on.briefing(chat, event)
  chat:add({ kind = "details", title = event.summary, text = event.text })
end

function on.skillsOffered(chat, event)
  for _, skill in ipairs(event.skills) do
    note(chat, ("Skill %s: %s"):format(skill.name, skill.why))
  end
end

function on.skillCommitted(chat, event)
  if M.is_news(event) then
    note(chat, (event.proposal and "Proposed " or "Learned ") .. event.subject, "NightdeskLearned")
  end
end

function on.compaction(chat, event)
  chat.spent.fill = event.tokensAfter
  note(
    chat,
    ("Compacted from %s to %s tokens."):format(text.short(event.tokensBefore), text.short(event.tokensAfter))
  )
  chat.project:changed()
end

local function tell(chat, event, highlight, level)
  note(chat, event.message, highlight)
  remedies.offer(chat.project, event.remedy)
  if not chat.panel:visible() then
    text.notice((event.remedy and "(:Nightdesk chat) " or "") .. event.message, level)
  end
end

function on.notice(chat, event)
  tell(chat, event)
end

function on.error(chat, event)
  tell(chat, event, "NightdeskFailed", vim.log.levels.WARN)
end

---@param chat nightdesk.Chat
---@param event table
function M.show(chat, event)
  if on[event.type] then
    on[event.type](chat, event)
  end
end

---Say how a turn that was not finished ended, and offer to go on.
---@param chat nightdesk.Chat
---@param stop string
function M.show_stop(chat, stop)
  if STOPS[stop] then
    note(chat, STOPS[stop])
  end
  if stop == "budget" or stop == "error" or stop == "interrupted" then
    chat.offers:add("Continue", function()
      chat:send("Continue.")
    end)
  end
end

---Whether a commit came unasked. The commands that the user runs report their own.
---@param event table
function M.is_news(event)
  return vim.list_contains({ "review", "agent", "curator" }, event.origin)
end

---Calls that a cancel or a crash left without a result.
---@param chat nightdesk.Chat
function M.end_calls(chat)
  for _, call in pairs(chat.calls) do
    call.outcome = "interrupted"
    chat.page:touch(call)
  end
  chat.calls = {}
end

return M
