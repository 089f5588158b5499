---A project's conversation: sending, steering, cancelling and resuming.
local Page = require("nightdesk.chat.page")
local Panel = require("nightdesk.chat.panel")
local events = require("nightdesk.chat.events")
local text = require("nightdesk.text")

---@class nightdesk.Chat
---@field project nightdesk.Project
---@field page nightdesk.Page
---@field panel nightdesk.Panel
---@field session? string
---@field spent { tokens: number, cost: number, fill?: number, window?: number }
---@field attached { context?: nightdesk.Context, images: table[] } Goes with the next message.
---@field calls table<string, nightdesk.Block> The tool calls that are running, by id.
---@field streamed table<string, nightdesk.Block> The turn's text, by the server's id of each block.
---@field speaker? "You"|"Nightdesk"
---@field private asking table<table, true> The messages whose turn has not ended.
---@field private held table[] Messages that wait to learn a new session's id.
local Chat = {}
Chat.__index = Chat

---@param project nightdesk.Project
function Chat.new(project)
  local self = setmetatable({ project = project, page = Page.new(), asking = {}, held = {} }, Chat)
  self.panel, self.attached = Panel.new(self), { images = {} }
  self:reset()
  return self
end

function Chat:busy()
  return next(self.asking) ~= nil
end

---@param prompt string
---@param context? nightdesk.Context Used unless the user attached one.
function Chat:send(prompt, context)
  local message =
    { prompt = prompt, context = self.attached.context or context, images = self.attached.images }
  self:say("You", { kind = "text", text = prompt })
  local label = self.panel.describe(message)
  if label ~= "" then
    self:add({ kind = "note", text = label })
  end
  self.attached = { images = {} }
  self.panel:open()
  self.panel:scroll_to_end()
  if self:busy() and not self.session then
    table.insert(self.held, message)
  else
    self:ask(message)
  end
end

function Chat:cancel()
  self.held = {}
  if self:busy() then
    self.project:call("cancel", { sessionId = self.session }, function() end)
  end
end

---@param event nightdesk.Event
function Chat:receive(event)
  if event.type == "turnStart" and self:busy() and not self.session then
    self.session = event.sessionId
    self:release_held()
  end
  if event.sessionId == "" or event.sessionId == self.session or event.type == "error" then
    events.show(self, event)
  end
end

---@generic T: nightdesk.Block
---@param block T
---@return T
function Chat:add(block)
  self.page:add(block)
  return block
end

---Add a block under the speaker's heading.
---@param speaker "You"|"Nightdesk"
---@param block nightdesk.Block
function Chat:say(speaker, block)
  if self.speaker ~= speaker then
    self.speaker = speaker
    self:add({ kind = "heading", text = speaker })
  end
  return self:add(block)
end

---Show an earlier session, or with none start afresh.
---@param session? string
function Chat:switch(session)
  local function cleared()
    if self:busy() or self.project.questions:first() or next(self.project.jobs) then
      text.warn("Work is running. Wait for it, or stop it with :Nightdesk cancel.")
      return false
    end
    self:reset()
    self.session = session
    self.panel:focus()
    return true
  end
  if not session then
    return cleared()
  end
  self.project:call("sessions.show", { sessionId = session }, function(shown)
    if cleared() then
      self.session = shown.sessionId
      events.replay(self, shown.messages)
      self.panel:scroll_to_end()
      self.project:call("usage", { sessionId = self.session, days = 36500 }, function(roles)
        for _, role in ipairs(self.session == shown.sessionId and roles or {}) do
          self:count(role.usage)
        end
      end)
    end
  end)
end

---@param usage nightdesk.Usage
function Chat:count(usage)
  self.spent.tokens, self.spent.cost = self.spent.tokens + text.tokens(usage), self.spent.cost + usage.cost
  self.project:changed()
end

---@private
function Chat:reset()
  self.session, self.speaker, self.calls, self.streamed = nil, nil, {}, {}
  self.spent = { tokens = 0, cost = 0 }
  self.page:clear()
end

---@private
function Chat:release_held()
  while self.held[1] and (self.session or not self:busy()) do
    self:ask(table.remove(self.held, 1))
  end
end

---@private
function Chat:ask(message)
  message.sessionId, self.asking[message] = self.session, true
  self.project:changed()
  self.project.server:call("ask", message, function(answer, problem)
    self.asking[message] = nil
    if problem then
      self:receive({ type = "error", sessionId = "", subagent = "", message = problem })
    end
    if problem or answer.sessionId == "" then
      self.panel:offer_again(message)
    end
    if not self:busy() then
      events.end_calls(self)
      self.project.questions:withdraw(self.session or "none")
      self:release_held()
    end
    self.project:changed()
  end)
end

return Chat
