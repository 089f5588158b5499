---One project root: its server, its chat and the questions that wait for an answer.
local Chat = require("nightdesk.chat")
local Questions = require("nightdesk.questions")
local Server = require("nightdesk.server")
local buffers = require("nightdesk.buffers")
local events = require("nightdesk.chat.events")
local files = require("nightdesk.language.files")
local roots = require("nightdesk.root")
local text = require("nightdesk.text")

---@class nightdesk.Project
---@field root string
---@field server nightdesk.Server
---@field chat nightdesk.Chat
---@field questions nightdesk.Questions
---@field jobs table<table, fun()> How to cancel each long command, by its block in the chat.
---@field review nightdesk.Review
---@field status? { model: string, approval: string, problem: string }
---@field package activity "idle"|"working"|"reviewing"
---@field private announced? string
local Project = {}
Project.__index = Project

---@type table<string, nightdesk.Project>
local projects = {}

---@param root? string By default the current buffer's.
---@return nightdesk.Project
function Project.get(root)
  root = root or roots.of(vim.api.nvim_get_current_buf())
  if projects[root] then
    return projects[root]
  end
  local self = setmetatable({ root = root, jobs = {}, activity = "idle" }, Project)
  self.chat, self.questions = Chat.new(self), Questions.new(self)
  self.server = Server.new(root, {
    event = function(event)
      self:receive(event)
    end,
    approve = function(approval, answer)
      self.questions:add(approval, answer)
    end,
    stopped = function()
      self.activity = "idle"
      files.release(root)
      self:changed()
    end,
  })
  projects[root] = self
  return self
end

---Statuslines call this at every redraw, so the answer is kept for as long as name and folder stay.
---@return nightdesk.Project?
function Project.existing()
  local key, known = vim.api.nvim_buf_get_name(0) .. "\n" .. vim.fn.getcwd(), vim.b.nightdesk_known
  if not known or known.key ~= key then
    known = { key = key, root = roots.of(vim.api.nvim_get_current_buf()) }
    vim.b.nightdesk_known = known
  end
  return projects[vim.b.nightdesk_root or known.root]
end

---Only once, so that a server which the user stopped, or which cannot run, is left alone.
---@param root string
function Project.autostart(root)
  local problem = not projects[root] and Project.get(root).server:start()
  if problem then
    text.notice(problem, vim.log.levels.WARN)
  end
end

---@return "idle"|"working"|"reviewing"|"waiting"
function Project:state()
  return self.questions:first() and "waiting"
    or (self.chat:busy() or next(self.jobs)) and "working"
    or self.activity
end

---Run a command, and show its failure.
---@param name string
---@param params table
---@param done fun(result: any)
function Project:call(name, params, done)
  self.server:call(name, params, function(result, problem, remedy)
    if remedy then
      self.chat:receive({ type = "error", sessionId = "", subagent = "", message = problem, remedy = remedy })
      return self.chat.panel:open()
    elseif problem then
      return text.warn(problem)
    end
    buffers.reload_changed(self.server.client)
    done(result)
  end)
end

---Call after anything that the window bars or a statusline may show.
function Project:changed()
  self.chat.panel:update_bars()
  local state = self:state()
  if state ~= self.announced then
    self.announced = state
    self.chat.page:flush() -- Whoever hears of the new state finds the chat in step with it.
    self:announce("NightdeskStatus", { state = state })
    vim.cmd("redrawstatus!")
  end
end

---@private
function Project:announce(pattern, data)
  data = vim.tbl_extend("error", data, { root = self.root })
  vim.api.nvim_exec_autocmds("User", { pattern = pattern, data = data, modeline = false })
end

---@package
---@param event nightdesk.Event
function Project:receive(event)
  self.chat:receive(event)
  if event.type == "status" then
    self.activity = event.state
    self:changed()
  elseif event.type == "toolEnd" then
    buffers.reload_changed(self.server.client)
  elseif event.type == "turnEnd" then
    self.questions:withdraw(event.sessionId)
    files.release(self.root)
    self.review = { diff = self.review.diff }
  elseif event.type == "progress" then
    require("nightdesk.jobs").progress(self, event)
  elseif event.type == "skillCommitted" then
    buffers.reload_changed(self.server.client)
    if events.is_news(event) then
      text.notice((event.proposal and "proposes " or "learned ") .. event.subject .. " (:Nightdesk log)")
    end
    self:announce("NightdeskLearned", event)
  end
  self:announce("NightdeskEvent", event)
end

return Project
