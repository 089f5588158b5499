---What each of the server's events, and each message of a resumed session, adds to the chat.
local text = require("nightdesk.text")

local M = {}

local LIVE_BYTES = 4000
local STOPS = { cancelled = "Cancelled.", budget = "Stopped at the turn's limit. Send a message to go on." }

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
    call.outcome, call.text = event.outcome, event.result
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

function on.turnStart(chat)
  chat.streamed = {}
end

function on.turnEnd(chat, event)
  if STOPS[event.stop] then
    note(chat, STOPS[event.stop])
  end
  if not chat.panel:visible() and event.stop == "done" then
    text.notice("answered (:Nightdesk chat)")
  end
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

local function tell(chat, message, highlight, level)
  note(chat, message, highlight)
  if not chat.panel:visible() then
    text.notice(message, level)
  end
end

function on.notice(chat, event)
  tell(chat, event.message)
end

function on.error(chat, event)
  tell(chat, event.message, "NightdeskFailed", vim.log.levels.WARN)
end

---@param chat nightdesk.Chat
---@param event table
function M.show(chat, event)
  if on[event.type] then
    on[event.type](chat, event)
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
    call.outcome = "failed"
    chat.page:touch(call)
  end
  chat.calls = {}
end

---@param chat nightdesk.Chat
---@param messages table[] As `nightdesk.sessions.show` gives them.
function M.replay(chat, messages)
  for _, message in ipairs(messages) do
    if message.role == "tool" then
      on.toolEnd(
        chat,
        { subagent = "", callId = message.callId, outcome = message.outcome, result = message.text }
      )
    elseif message.text ~= "" then
      chat:say(message.role == "user" and "You" or "Nightdesk", { kind = "text", text = message.text })
    end
    if message.images > 0 then
      note(chat, text.counted(message.images, "image"))
    end
    for _, call in ipairs(message.calls) do
      on.toolStart(chat, call)
    end
  end
  M.end_calls(chat)
end

return M
