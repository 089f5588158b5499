---`:Nightdesk` and its subcommands.
local Project = require("nightdesk.project")
local arguments = require("nightdesk.arguments")
local asking = require("nightdesk.asking")
local changes = require("nightdesk.changes")
local jobs = require("nightdesk.jobs")
local log = require("nightdesk.log")
local proposed = require("nightdesk.proposed")
local reports = require("nightdesk.reports")
local rules = require("nightdesk.rules")
local sessions = require("nightdesk.sessions")
local settings = require("nightdesk.settings")
local skills = require("nightdesk.skills")
local text = require("nightdesk.text")

local M = {}

---@class nightdesk.Subcommand
---@field run fun(project: nightdesk.Project, rest: string, range?: [integer, integer])
---@field complete? fun(project: nightdesk.Project, lead: string, line: string): string[]

---A subcommand that needs a conversation.
local function in_session(run)
  return function(project, rest)
    if not project.chat.session then
      return text.warn("No conversation is open. Resume one with :Nightdesk sessions.")
    end
    run(project, rest)
  end
end

local function session_job(name, report)
  return in_session(function(project, rest)
    jobs.run(project, name, { sessionId = project.chat.session, focus = rest ~= "" and rest or nil }, report)
  end)
end

---A subcommand that takes one of these words, or none.
local function taking(words, run)
  return {
    run = function(project, word)
      if word ~= "" and not vim.list_contains(words, word) then
        return text.warn(
          ("%q is not expected here. Give %s, or nothing."):format(word, table.concat(words, ", "))
        )
      end
      run(project, word)
    end,
    complete = function()
      return words
    end,
  }
end

local function diff(project)
  if project.questions:first() then
    proposed.show(project, project.questions:first())
  else
    in_session(changes.diff)(project)
  end
end

local function mentions(project, lead)
  return lead:find("^[@/]") and arguments.mentions(project, lead) or {}
end

local function usage(project, days)
  project:call("usage", { days = tonumber(days) or (days ~= "" and days or nil) }, function(roles)
    local rows = { { "role", "calls", "input", "cached", "output", "cost" } }
    for _, each in ipairs(roles) do
      local used = each.usage
      local input, cached =
        text.short(used.inputTokens + used.cacheWriteTokens), text.short(used.cacheReadTokens)
      table.insert(rows, {
        each.role,
        tostring(each.calls),
        input,
        cached,
        text.short(used.outputTokens),
        text.cost(used),
      })
    end
    local title = "Usage in the last " .. text.counted(tonumber(days) or 30, "day")
    vim.notify(#roles == 0 and title .. ": none" or title .. "\n" .. table.concat(text.columns(rows), "\n"))
  end)
end

local function cancel(project)
  if not project.chat:busy() and not next(project.jobs) then
    return text.notice("Nothing is running.")
  end
  project.chat:cancel()
  jobs.cancel(project)
end

local function chat(project)
  project.chat.panel:focus()
  local question = project.questions:first()
  if question then
    project.chat.panel:reveal(question)
  end
end

local function toggle(project)
  local panel = project.chat.panel
  if panel:visible() then
    panel:close()
  else
    panel:focus()
  end
end

-- stylua: ignore
---@type table<string, nightdesk.Subcommand>
local SUBCOMMANDS = {
  ask = { run = asking.ask, complete = mentions },
  edit = { run = asking.edit, complete = mentions },
  fix = { run = asking.fix },
  image = { run = asking.image, complete = arguments.files },
  chat = { run = chat },
  toggle = { run = toggle },
  new = { run = function(project) project.chat:switch() end },
  cancel = { run = cancel },
  allow = { run = function(project) project.questions:allow("once") end },
  always = { run = function(project) project.questions:allow("always") end },
  reject = { run = function(project, reason) project.questions:reject(reason) end },
  rules = { run = rules.open },
  go = { run = function(project) project.chat.offers:take() end },
  diff = { run = diff },
  changes = taking({ "session" }, in_session(changes.list)),
  revert = taking({ "file" }, in_session(changes.revert)),
  undo = { run = session_job("undo", reports.message) },
  redo = { run = session_job("redo", reports.message) },
  rewind = taking({ "files", "conversation" }, in_session(sessions.rewind)),
  review = { run = session_job("review", reports.message) },
  compact = { run = session_job("compact") },
  sessions = { run = sessions.pick },
  search = { run = sessions.search },
  skills = { run = skills.run, complete = skills.complete },
  log = { run = log.open, complete = arguments.skills },
  learn = jobs.learn,
  curate = jobs.curate,
  trial = jobs.trial,
  evolve = jobs.evolve,
  usage = { run = usage },
  mode = taking({ "plan", "ask", "edits", "auto" }, settings.subcommand("mode", "approval")),
  model = { run = settings.subcommand("model", "model") },
  effort = taking({ "none", "low", "medium", "high", "xhigh", "max" }, settings.subcommand("effort", "effort")),
}

---@param call vim.api.keyset.create_user_command.command_args
function M.run(call)
  local name, rest = vim.trim(call.args):match("^(%S*)%s*(.*)$")
  local range = call.range > 0 and { call.line1, call.line2 } or nil
  local subcommand = SUBCOMMANDS[name ~= "" and name or range and "ask" or "chat"]
  if not subcommand then
    return text.warn(
      ("There is no subcommand %q. To ask, use :Nightdesk ask. <Tab> lists the rest."):format(name)
    )
  end
  subcommand.run(Project.get(), rest, range)
end

---@param lead string
---@param line string Up to the cursor.
---@return string[]
function M.complete(lead, line)
  local name = line:match("N%a*%s+(%S+)%s")
  if not name then
    return arguments.starting(lead, vim.fn.sort(vim.tbl_keys(SUBCOMMANDS)))
  end
  local complete = vim.tbl_get(SUBCOMMANDS, name, "complete")
  local found = complete and complete(Project.get(), lead, line) or {}
  return complete == mentions and found or arguments.starting(lead, found)
end

return M
