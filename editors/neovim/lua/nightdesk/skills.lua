---`:Nightdesk skills`: the list of skills and memory files, and the verbs that share them.
local arguments = require("nightdesk.arguments")
local jobs = require("nightdesk.jobs")
local list = require("nightdesk.list")
local log = require("nightdesk.log")
local reports = require("nightdesk.reports")
local text = require("nightdesk.text")
local windows = require("nightdesk.windows")

local M = {}

---@type table<string, nightdesk.Job>
local VERBS = {
  install = {
    word = "source",
    more = "skills",
    needs = "a git URL, owner/repo[/path] or a folder",
    is_path = true,
    flags = { ref = "text", as = "text", user = "switch" },
    adapt = function(params)
      params.name, params.as = params.as, nil
    end,
    report = reports.shared,
    complete = arguments.files,
  },
  update = { more = "names", flags = {}, report = reports.shared, complete = arguments.skills },
  search = {
    more = "words",
    flags = { limit = "number" },
    adapt = function(params)
      params.query, params.words = table.concat(params.words, " "), nil
    end,
    report = reports.matches,
  },
  sync = {
    word = "remote",
    flags = { branch = "text", squash = "switch", allow = "texts" },
    report = reports.synced,
  },
  promote = {
    word = "name",
    needs = "the name of a skill",
    flags = {},
    report = reports.shared,
    complete = arguments.skills,
  },
}

local function row(skill)
  local marks = {
    skill.kind == "memory" and "memory" or skill.state,
    skill.folder ~= "" and "from " .. skill.folder,
    skill.pinned and "pinned" or false,
    skill.scope == "user" and "all projects" or false,
    skill.verdict ~= "safe" and (skill.kind == "memory" or skill.verdict ~= skill.state) and skill.verdict,
    skill.trial and "trial: " .. skill.trial.verdict or false,
  }
  local refused, found = skill.error ~= "", skill.findings[1]
  local highlight = (refused or skill.trial and skill.trial.verdict == "harms") and "NightdeskFailed"
    or vim.list_contains({ "archived", "hidden" }, skill.state) and "NightdeskMuted"
    or nil
  local state = vim.iter(marks):filter(function(mark)
    return mark
  end)
  local about = found and ("line %d, %s: %s"):format(found.line, found.message, found.text)
    or refused and skill.error
    or skill.description
  return { skill.name, state:join(", "), about }, highlight
end

local function allow(project, skill, refresh)
  if not skill.findings[1] then
    return text.warn("The guard holds nothing of this.")
  end
  jobs.run(project, "skills.allow", { path = skill.path }, function()
    refresh()
  end)
end

---@param project nightdesk.Project
local function open(project)
  -- stylua: ignore
  list.open(project, {
    title = "Nightdesk skills",
    empty = "No skills yet. They are learned as you work, or added with :Nightdesk skills install.",
    load = function(show) project:call("skills.list", { all = true }, show) end,
    row = row,
    keys = {
      { "<CR>", "open", function(skill)
        local place = skill.findings[1] or skill
        windows.open_file(project, place.path, place.line)
      end },
      { "c", "commits", function(skill) log.open(project, skill.name) end },
      { "p", "pin", function(skill, refresh)
        project:call("skills.pin", { name = skill.name, pinned = not skill.pinned }, list.told(refresh))
      end },
      { "a", "allow", function(skill, refresh) allow(project, skill, refresh) end },
      { "x", "archive", function(skill, refresh)
        project:call("skills.archive", { name = skill.name }, list.told(refresh))
      end },
      { "r", "restore", function(skill, refresh)
        project:call("skills.restore", { name = skill.name }, list.told(refresh))
      end },
    },
  })
end

---@param project nightdesk.Project
---@param line string
function M.run(project, line)
  local verb, rest = line:match("^(%S*)%s*(.*)$")
  if verb == "" then
    open(project)
  elseif VERBS[verb] then
    jobs.subcommand("skills." .. verb, VERBS[verb]).run(project, rest)
  else
    text.warn(
      ("skills has no verb %q. It has %s."):format(verb, table.concat(M.complete(project, "", ""), ", "))
    )
  end
end

---@param project nightdesk.Project
---@param lead string
---@param line string
---@return string[]
function M.complete(project, lead, line)
  local verb = line:match("skills%s+(%S+)%s")
  if not verb then
    return vim.fn.sort(vim.tbl_keys(VERBS))
  end
  return VERBS[verb] and jobs.subcommand(verb, VERBS[verb]).complete(project, lead, line) or {}
end

return M
