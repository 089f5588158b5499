---Reading and completing what follows a subcommand.
local M = {}

local COMPLETION_MS = 3000

---@alias nightdesk.Flags table<string, "switch"|"number"|"text"|"texts"|"path"> By name, without the dashes.

---Split at spaces, but not inside quotes or after a backslash.
---@param line string
---@return string[]?
local function words(line)
  local P, S, C, Cs = vim.lpeg.P, vim.lpeg.S, vim.lpeg.C, vim.lpeg.Cs
  local function quoted(mark)
    return (P(mark) * C((1 - P(mark)) ^ 0) * mark) / 1
  end
  local word = Cs((quoted('"') + quoted("'") + P("\\ ") / " " + (1 - S(" \t\"'"))) ^ 1)
  return (vim.lpeg.Ct((S(" \t") ^ 0 * word) ^ 0) * S(" \t") ^ 0 * -1):match(line)
end

---A path starts at the current folder if the file is there, and otherwise at the project.
---@param name string
function M.path(name)
  local full = vim.fn.fnamemodify(name, ":p")
  return vim.uv.fs_stat(full) and full or name
end

-- stylua: ignore
local CONVERT = {
  switch = function() return true end,
  number = function(value) return tonumber(value) end,
  text = tostring,
  texts = function(value, earlier) return vim.list_extend(earlier or {}, { value }) end,
  path = M.path,
}

---Read `WORD --max-calls 5 --fresh` as the command line does.
---@param line string
---@param flags nightdesk.Flags
---@return table? params By the server's names.
---@return string[]|string words_or_problem The words that are no flags.
function M.parse(line, flags)
  local params, given, others = {}, words(line), {}
  if not given then
    return nil, "A quote is not closed."
  end
  while given[1] do
    local each = table.remove(given, 1)
    local name, equals, value = each:match("^%-%-([^=]+)(=?)(.*)$")
    local kind = flags[name]
    if not name then
      table.insert(others, each)
    elseif not kind or (kind == "switch" and equals ~= "") then
      return nil, ("%q is not expected here."):format(each)
    else
      local key = name:gsub("%-(%l)", string.upper)
      value = kind == "switch" or equals ~= "" and value or table.remove(given, 1)
      params[key] = value and CONVERT[kind](value, params[key])
      if not params[key] then
        return nil, ("--%s needs %s."):format(name, kind == "number" and "a number" or "a value")
      end
    end
  end
  return params, others
end

---@param lead string
---@param candidates string[]
function M.starting(lead, candidates)
  return vim.tbl_filter(function(each)
    return vim.startswith(each, lead)
  end, candidates)
end

---@param flags nightdesk.Flags
function M.flags(flags)
  return vim.tbl_map(function(name)
    return "--" .. name
  end, vim.fn.sort(vim.tbl_keys(flags)))
end

---@param lead string
function M.files(_, lead)
  return vim.tbl_map(function(name)
    return (name:gsub(" ", "\\ "))
  end, vim.fn.getcompletion(lead, "file"))
end

---Waits, since completion on the command line cannot be answered later.
---@param project nightdesk.Project
---@return string[]
local function fetch(project, name, params, field)
  local found
  project.server:call(name, params, function(result)
    found = result or {}
  end)
  vim.wait(COMPLETION_MS, function()
    return found ~= nil
  end, 10)
  return vim.tbl_map(function(each)
    return each[field]
  end, found or {})
end

---@param project nightdesk.Project
---@param lead string
function M.mentions(project, lead)
  return fetch(project, "complete", { word = lead }, "text")
end

---@param project nightdesk.Project
function M.skills(project)
  return fetch(project, "skills.list", {}, "name")
end

return M
