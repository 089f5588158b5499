---Shows a stored conversation as it really went.
local events = require("nightdesk.chat.events")
local text = require("nightdesk.text")

local M = {}

local function show_message(chat, message)
  if message.role == "tool" then
    local result = { type = "toolEnd", subagent = "", result = message.text }
    events.show(chat, vim.tbl_extend("keep", result, message))
  elseif message.text ~= "" then
    chat:say(message.role == "user" and "You" or "Nightdesk", { kind = "text", text = message.text })
  end
  if message.images > 0 then
    chat:add({ kind = "note", text = text.counted(message.images, "image") })
  end
  for _, call in ipairs(message.calls) do
    events.show(chat, call)
  end
end

---@param chat nightdesk.Chat
---@param shown table As `nightdesk.sessions.show` gives it.
function M.show(chat, shown)
  local notes = shown.notes
  local function show_notes(before)
    while notes[1] and notes[1].afterMessageId < before do
      chat:add({ kind = "note", text = table.remove(notes, 1).text })
    end
  end
  for _, message in ipairs(shown.messages) do
    show_notes(message.messageId)
    show_message(chat, message)
  end
  events.end_calls(chat)
  show_notes(math.huge)
  if shown.folder ~= "" and shown.folder ~= chat.project.root then
    chat:add({
      kind = "note",
      text = ("It ran in %s, and goes on in %s."):format(shown.folder, chat.project.root),
    })
  end
  events.show_stop(chat, shown.state)
end

return M
