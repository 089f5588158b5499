---A project's conversation: sending, steering, cancelling and resuming.
local Offers = require("nightdesk.chat.offers")
local Page = require("nightdesk.chat.page")
local Panel = require("nightdesk.chat.panel")
local bars = require("nightdesk.chat.bars")
local events = require("nightdesk.chat.events")
local replay = require("nightdesk.chat.replay")
local settings = require("nightdesk.settings")
local text = require("nightdesk.text")

---@class nightdesk.Chat
---@field project nightdesk.Project
---@field page nightdesk.Page
---@field panel nightdesk.Panel
---@field offers nightdesk.Offers
---@field session? string
---@field choices table<string, string> The mode, model and effort that a new conversation starts with.
---@field spent { tokens: number, cost: number, estimatedCost: number, fill?: number, window?: number }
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
  self.panel, self.offers = Panel.new(self), Offers.new(self.page)
  self.attached, self.choices = { images = {} }, {}
  self:reset()
  return self
end

function Chat:busy()
  return next(self.asking) ~= nil
end

---@param name "approval"|"model"|"effort"
---@return string?
function Chat:setting(name)
  local value = not self.session and self.choices[name] or vim.tbl_get(self.project, "status", name)
  return value ~= "" and value or nil
end

---@param prompt string
---@param context? nightdesk.Context Used unless the user attached one.
function Chat:send(prompt, context)
  local message =
    { prompt = prompt, context = self.attached.context or context, images = self.attached.images }
  self:say("You", { kind = "text", text = prompt })
  local label = bars.describe(message)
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

function Chat:accept_plan()
  self:say("You", { kind = "text", text = "Go ahead with the plan." })
  self.panel:open()
  self:ask({}, "plan.accept")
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
    if next(self.choices) then -- One may have been made since the message left.
      self.project:call(
        "configure",
        vim.tbl_extend("error", self.choices, { sessionId = self.session }),
        function(status)
          self.project.status = status
          self.project:changed()
        end
      )
    end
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
---@param draft? string To put into the input.
function Chat:switch(session, draft)
  local function cleared(id)
    if self:busy() or self.project.questions:first() or next(self.project.jobs) then
      text.warn("Work is running. Wait for it, or stop it with :Nightdesk cancel.")
      return false
    end
    self:reset()
    self.panel:swap_draft(self.session, id, draft)
    self.session = id
    self.panel:focus()
    settings.refresh(self.project)
    return true
  end
  if not session then
    return cleared()
  end
  self.project:call("sessions.show", { sessionId = session }, function(shown)
    if cleared(shown.sessionId) then
      replay.show(self, shown)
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
  self.spent.estimatedCost = self.spent.estimatedCost + usage.estimatedCost
  self.project:changed()
end

---@private
function Chat:reset()
  self.speaker, self.calls, self.streamed = nil, {}, {}
  self.spent = { tokens = 0, cost = 0, estimatedCost = 0 }
  self.project.review = {}
  self.offers:drop()
  self.page:clear()
end

---@private
function Chat:release_held()
  while self.held[1] and (self.session or not self:busy()) do
    self:ask(table.remove(self.held, 1))
  end
end

---@private
function Chat:ask(message, command)
  message.sessionId, self.asking[message] = self.session, true
  self.project:changed()
  self.offers:drop()
  local params = vim.tbl_extend("error", message, self.session and {} or self.choices)
  self.project.server:call(command or "ask", params, function(answer, problem, remedy)
    self.asking[message] = nil
    if problem then
      self:receive({ type = "error", sessionId = "", subagent = "", message = problem, remedy = remedy })
    end
    if message.prompt and (problem or answer.sessionId == "") then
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
