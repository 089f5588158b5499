---Long commands. Each shows its progress, its questions and its result in the chat, and can be cancelled.
local arguments = require("nightdesk.arguments")
local buffers = require("nightdesk.buffers")
local remedies = require("nightdesk.remedies")
local reports = require("nightdesk.reports")
local text = require("nightdesk.text")

local M = {}

---@type nightdesk.Flags
local TRIAL_FLAGS = {
  tasks = "path",
  check = "text",
  count = "number",
  timeout = "number",
  concurrency = "number",
  ["max-steps"] = "number",
  ["max-calls"] = "number",
  ["max-cost"] = "number",
}

---@param project nightdesk.Project
---@param name string The server's command.
---@param params table
---@param report? fun(result: any): string? The result as Markdown.
function M.run(project, name, params, report)
  local chat = project.chat
  local block = chat:say("Nightdesk", { kind = "tool", name = name, title = "", text = "" })
  chat.panel:open()
  chat.panel:scroll_to_end()
  local cancel = project.server:call(name, params, function(result, problem, remedy)
    project.jobs[block], block.outcome = nil, problem and "failed" or "ok"
    if not next(project.jobs) then
      project.questions:withdraw("")
    end
    buffers.reload_changed(project.server.client)
    chat.page:touch(block)
    local outcome = problem or report and report(result)
    if outcome then
      chat:add({ kind = "text", text = outcome })
    end
    remedies.offer(project, remedy)
    if not chat.panel:visible() then
      text.notice(("%s %s (:Nightdesk chat)"):format(name, problem and "failed" or "is done"))
    end
    project:changed()
  end)
  project.jobs[block] = not block.outcome and cancel or nil
  project:changed()
end

---@param project nightdesk.Project
---@param event nightdesk.Event
function M.progress(project, event)
  for block in pairs(project.jobs) do
    if vim.endswith(block.name, event.operation) then
      block.text = block.text .. event.message .. "\n"
      block.title = event.fraction and ("%d%%"):format(100 * event.fraction) or block.title
      project.chat.page:touch(block)
    end
  end
end

---@param project nightdesk.Project
function M.cancel(project)
  for _, cancel in ipairs(vim.tbl_values(project.jobs)) do
    cancel()
  end
end

---@class nightdesk.Job
---@field word? string The parameter that takes the first word which is no flag.
---@field more? string The parameter that takes the other such words, as a list.
---@field needs? string What the first word is, if it may not be left out.
---@field is_path? boolean
---@field flags nightdesk.Flags
---@field adapt? fun(params: table) Where a parameter is not as it was typed.
---@field report fun(result: any): string
---@field complete? fun(project: nightdesk.Project, lead: string): string[]

---@param name string
---@param job nightdesk.Job
---@return nightdesk.Subcommand
function M.subcommand(name, job)
  return {
    run = function(project, rest)
      local params, words = arguments.parse(rest, job.flags)
      if type(words) == "string" or not params then
        return text.warn(tostring(words))
      elseif job.needs and not words[1] and not params.all then
        return text.warn(("Give %s."):format(job.needs))
      end
      if job.word and words[1] then
        params[job.word] = job.is_path and arguments.path(words[1]) or words[1]
        table.remove(words, 1)
      end
      if job.more then
        params[job.more] = words
      elseif words[1] then
        return text.warn(("%q is not expected here."):format(words[1]))
      end
      if job.adapt then
        job.adapt(params)
      end
      M.run(project, name, params, job.report)
    end,
    complete = function(project, lead, line)
      local flag = line:match("%-%-(%S+)%s+%S*$")
      local complete = flag == "skill" and arguments.skills
        or job.flags[flag] == "path" and arguments.files
        or job.complete
      return lead:find("^%-") and arguments.flags(job.flags) or complete and complete(project, lead) or {}
    end,
  }
end

M.curate = M.subcommand("curate", { flags = { ["dry-run"] = "switch" }, report = reports.curated })

M.learn = M.subcommand("learn", {
  flags = {
    ["dry-run"] = "switch",
    ["no-history"] = "switch",
    ["no-sessions"] = "switch",
    kinds = "number",
    ["max-cost"] = "number",
  },
  adapt = function(params)
    params.history, params.sessions = not params.noHistory, not params.noSessions
    params.noHistory, params.noSessions = nil, nil
  end,
  report = reports.message,
})

M.trial = M.subcommand("trial", {
  word = "skill",
  needs = "the name of a skill, or --all",
  flags = vim.tbl_extend("error", TRIAL_FLAGS, { repeats = "number", all = "switch" }),
  report = reports.trial,
  complete = arguments.skills,
})

M.evolve = M.subcommand("evolve", {
  word = "spec",
  is_path = true,
  flags = vim.tbl_extend("error", TRIAL_FLAGS, { skill = "text", children = "number", fresh = "switch" }),
  report = reports.evolved,
  complete = arguments.files,
})

return M
