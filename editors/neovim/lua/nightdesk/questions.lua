---Approvals. A question never takes the focus or reads a key: it waits in the chat to be answered.
local diffs = require("nightdesk.diff")
local proposed = require("nightdesk.proposed")
local text = require("nightdesk.text")

-- A yes that comes sooner was meant for the question before.
local READING_MS = 300

---@class nightdesk.Question: nightdesk.Block
---@field approval nightdesk.Approval
---@field answer fun(verdict: nightdesk.Verdict)
---@field since integer
---@field left_out table<string, true>
---@field diff? nightdesk.Diff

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
  local project = self.project
  local is_ours = approval.sessionId == project.chat.session
  if is_ours and not project.chat:busy() and not next(project.jobs) then
    return answer({ decision = "unanswered" }) -- The end of its turn overtook it.
  end
  local question = { kind = "question", approval = approval, answer = answer, left_out = {} }
  if not is_ours and approval.sessionId ~= "" then
    question.title = "another conversation"
    project:call("sessions.show", { sessionId = approval.sessionId }, function(shown)
      question.title = question.title .. ": " .. text.one_line(shown.title, 40)
      project.chat.page:touch(question)
    end)
  end
  table.insert(self.waiting, question)
  if #self.waiting == 1 then
    self:show_first()
  end
end

---@param decision "once"|"always"
function Questions:allow(decision)
  local question, panel = self:required(), self.project.chat.panel
  if not question or vim.uv.now() - question.since < READING_MS then
    return
  elseif
    not panel:shows(question) and vim.tbl_get(question, "diff", "tab") ~= vim.api.nvim_get_current_tabpage()
  then
    panel:reveal(question)
    question.since = vim.uv.now()
    text.notice("Read the question, then answer it.")
  elseif decision == "always" and question.approval.always == "" then
    text.warn("This can be allowed only once.")
  elseif next(question.left_out) then
    proposed.allow_rest(question, function(verdict, outcome)
      self:settle(question, verdict, outcome)
    end)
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

---@param path? string Asked for if it is not given.
function Questions:leave_out(path)
  local question = self:required()
  if question then
    proposed.leave_out(self.project, question, path)
  end
end

---Drop the questions of a turn that ended, or with "" those of the long commands.
---@param session string
function Questions:withdraw(session)
  for index = #self.waiting, 1, -1 do
    if self.waiting[index].approval.sessionId == session then
      self:settle(self.waiting[index], { decision = "unanswered" }, "withdrawn")
    end
  end
end

---The answering keys, for a buffer of our own.
---@param buf integer
---@param path? string Of the file that it shows.
function Questions:map_keys(buf, path)
  for keys, action in pairs({
    ga = { "Allow once", self.allow, "once" },
    gA = { "Always allow", self.allow, "always" },
    gr = { "Reject", self.reject },
    gx = { "Leave a file out, or take it back in", self.leave_out, path },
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
      local where = vim.fs.basename(self.project.root)
      text.notice(
        ("asks in %s (:Nightdesk chat) %s"):format(where, question.approval.title),
        vim.log.levels.WARN
      )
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
  diffs.close(question.diff)
  if was_shown then
    self.project.chat.page:touch(question)
    self:show_first()
  end
end

return Questions
