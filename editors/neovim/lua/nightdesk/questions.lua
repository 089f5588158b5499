---Approvals. A question never takes the focus or reads a key: it waits in the chat to be answered.
local text = require("nightdesk.text")

-- A yes that comes sooner was meant for the question before.
local READING_MS = 300

---@class nightdesk.Question: nightdesk.Block
---@field approval nightdesk.Approval
---@field answer fun(verdict: nightdesk.Verdict)
---@field since integer
---@field diff_tab? integer
---@field close_diff? fun()

---@class nightdesk.Questions
---@field private project nightdesk.Project
---@field private waiting nightdesk.Question[] Only the first is shown.
local Questions = {}
Questions.__index = Questions

---@param project nightdesk.Project
function Questions.new(project)
  return setmetatable({ project = project, waiting = {} }, Questions)
end

---@return nightdesk.Question?
function Questions:first()
  return self.waiting[1]
end

---@param approval nightdesk.Approval
---@param answer fun(verdict: nightdesk.Verdict)
function Questions:add(approval, answer)
  if approval.sessionId == self.project.chat.session and not self.project.chat:busy() then
    return answer({ decision = "reject" }) -- The end of its turn overtook it.
  end
  table.insert(self.waiting, { kind = "question", approval = approval, answer = answer })
  if #self.waiting == 1 then
    self:show_first()
  end
end

---@param decision "once"|"always"
function Questions:allow(decision)
  local question, panel = self:required(), self.project.chat.panel
  if not question or vim.uv.now() - question.since < READING_MS then
    return
  elseif not panel:shows(question) and question.diff_tab ~= vim.api.nvim_get_current_tabpage() then
    panel:reveal(question)
    question.since = vim.uv.now()
    text.notice("Read the question, then answer it.")
  elseif decision == "always" and question.approval.always == "" then
    text.warn("This can be allowed only once.")
  else
    self:settle(question, { decision = decision }, decision == "once" and "allowed" or "always allowed")
  end
end

---@param reason? string Asked for if it is not given.
function Questions:reject(reason)
  local question = self:required()
  local function reject(given)
    if given then
      self:settle(question, { decision = "reject", reason = given }, "rejected")
    end
  end
  if question and reason then
    reject(reason)
  elseif question then
    vim.ui.input({ prompt = "Reject, with a reason if you like: " }, reject)
  end
end

function Questions:diff()
  local question = self:required()
  if question and not question.approval.after then
    text.warn("This question is not about an edit.")
  elseif question then
    require("nightdesk.diff").open(self.project, question)
  end
end

---Drop the questions of a turn that ended, or with "" those of the long commands.
---@param session string
function Questions:withdraw(session)
  for index = #self.waiting, 1, -1 do
    if self.waiting[index].approval.sessionId == session then
      self:settle(self.waiting[index], { decision = "reject" }, "withdrawn")
    end
  end
end

---The answering keys, for a buffer of our own.
---@param buf integer
function Questions:map_keys(buf)
  for keys, action in pairs({
    ga = { "Allow once", self.allow, "once" },
    gA = { "Always allow", self.allow, "always" },
    gr = { "Reject", self.reject },
    gd = { "Show the edit side by side", self.diff },
  }) do
    vim.keymap.set("n", keys, function()
      action[2](self, action[3])
    end, { buffer = buf, nowait = true, desc = action[1] })
  end
end

---@private
function Questions:required()
  if not self:first() then
    text.notice("Nothing waits for an answer.")
  end
  return self:first()
end

---@private
function Questions:show_first()
  local question, chat = self:first(), self.project.chat
  if question then
    chat:add(question)
    question.since = vim.uv.now()
    if not chat.panel:shows(question) then
      text.notice("asks (:Nightdesk chat) " .. question.approval.title, vim.log.levels.WARN)
    end
  end
  self.project:changed()
end

---@private
function Questions:settle(question, verdict, outcome)
  if question.outcome then
    return
  end
  local was_shown = question == self:first()
  question.outcome, question.text = outcome, verdict.reason
  self.waiting = vim.tbl_filter(function(each)
    return each ~= question
  end, self.waiting)
  question.answer(verdict)
  if question.close_diff then
    question.close_diff()
  end
  if was_shown then
    self.project.chat.page:touch(question)
    self:show_first()
  end
end

return Questions
