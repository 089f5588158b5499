---@class nightdesk.Options The value of `vim.g.nightdesk`.
---@field cmd? string[] The server's command line.
---@field autostart? "learned"|"always"|"never" When opening a file starts the server.
---@field position? "right"|"left" The chat's side.
---@field width? number The chat's columns, or below 1 its share of the screen.
---@field settings? table<string, any> The server's settings, named as in config.toml.

local M = {}

local DEFAULTS = { autostart = "learned", position = "right", width = 0.4, settings = {} }

local function one_of(...)
  local choices = { ... }
  return {
    "one of " .. table.concat(choices, ", "),
    function(value)
      return vim.list_contains(choices, value)
    end,
  }
end

local RULES = {
  autostart = one_of("learned", "always", "never"),
  position = one_of("right", "left"),
  cmd = {
    'a list such as { "nightdesk", "lsp" }',
    function(value)
      return vim.islist(value)
        and #value > 0
        and vim.iter(value):all(function(word)
          return type(word) == "string"
        end)
    end,
  },
  width = {
    "a number above 0",
    function(value)
      return type(value) == "number" and value > 0
    end,
  },
  settings = {
    'a table such as { approval = "ask" }',
    function(value)
      return type(value) == "table" and value[1] == nil
    end,
  },
}

---@return nightdesk.Options options With the default in place of each bad value.
---@return string? problem
function M.read()
  local options, given = vim.deepcopy(DEFAULTS), vim.g.nightdesk or {}
  if type(given) ~= "table" then
    return options, "vim.g.nightdesk must be a table."
  end
  local problem
  for name, value in pairs(given) do
    local rule = RULES[name]
    if not rule then
      problem = ("vim.g.nightdesk.%s is not an option. See :help nightdesk-options."):format(name)
    elseif rule[2](value) then
      options[name] = value
    else
      problem = ("vim.g.nightdesk.%s must be %s."):format(name, rule[1])
    end
  end
  return options, problem
end

---The option, else `nightdesk` on PATH, else the one that `make` built in this clone.
---@return string[]? command
---@return string? problem
function M.command()
  local options, problem = M.read()
  if problem then
    return nil, problem
  end
  if options.cmd then
    local program = vim.fn.exepath(vim.fs.normalize(options.cmd[1]))
    if program == "" then
      return nil, ("%s, from vim.g.nightdesk.cmd, is not a program."):format(options.cmd[1])
    end
    return { program, unpack(options.cmd, 2) }
  end
  local clone = vim.fn.fnamemodify(debug.getinfo(1, "S").source:sub(2), ":p:h:h:h:h:h")
  for _, name in ipairs({ "nightdesk", clone .. "/.venv/bin/nightdesk", clone .. "/.venv/Scripts/nightdesk" }) do
    if vim.fn.executable(name) == 1 then
      return { vim.fn.exepath(name), "lsp" }
    end
  end
  return nil,
    ("The nightdesk program is not on PATH. Install it: uv tool install %s"):format(vim.fn.shellescape(clone))
end

return M
