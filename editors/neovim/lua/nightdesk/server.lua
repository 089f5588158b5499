---One project's server process: starting it, calling it, and starting it again.
local buffers = require("nightdesk.buffers")
local config = require("nightdesk.config")
local edits = require("nightdesk.edits")
local handlers = require("nightdesk.handlers")

local MOST_RESTARTS, RESTART_WINDOW_MS = 3, 60000
local RESTORING = { "undo", "redo", "rewind", "changes.revert" }

---@class nightdesk.Listener
---@field event fun(event: nightdesk.Event)
---@field approve fun(approval: nightdesk.Approval, answer: fun(verdict: nightdesk.Verdict))
---@field stopped fun()

---@class nightdesk.Call
---@field command lsp.ExecuteCommandParams
---@field done fun(result: any, problem: string?, remedy: nightdesk.Remedy?)
---@field id? integer Set once it is sent.

---@class nightdesk.Server
---@field root string
---@field client? vim.lsp.Client
---@field private overrides table<string, any> Settings that were chosen since start-up.
---@field private listener nightdesk.Listener
---@field private calls nightdesk.Call[]
---@field private crashes integer[]
local Server = {}
Server.__index = Server

---@param root string
---@param listener nightdesk.Listener
function Server.new(root, listener)
  return setmetatable({ root = root, listener = listener, overrides = {}, calls = {}, crashes = {} }, Server)
end

---Neovim warns about a buffer whose servers count columns differently, so follow those that are running.
local function position_encoding()
  local other = vim.lsp.get_clients({ bufnr = 0 })[1]
  return other and other.offset_encoding or "utf-16"
end

---A remedy that runs the same command again names only what is to differ.
---@return nightdesk.Remedy?
local function remedy_of(call, failure)
  local remedy = failure and handlers.without_nulls(vim.tbl_get(failure, "data", "remedy"))
  if remedy and "nightdesk." .. remedy.command == call.command.command then
    remedy.argument = vim.tbl_extend("keep", remedy.argument, call.command.arguments[1])
  end
  return remedy
end

---Run the command `nightdesk.<name>`. `done` is called exactly once.
---@param name string
---@param params table
---@param done fun(result: any, problem: string?, remedy: nightdesk.Remedy?)
---@return fun() cancel
function Server:call(name, params, done)
  if vim.list_contains(RESTORING, name) then
    done = edits.without_write_warnings(self.client, done)
  end
  local call = { command = { command = "nightdesk." .. name, arguments = { params } }, done = done }
  table.insert(self.calls, call)
  local problem = self:start()
  if problem then
    self:finish(call, nil, problem)
  elseif self.client.initialized then
    self:send_waiting()
  end
  return function()
    if call.id and vim.list_contains(self.calls, call) then
      self.client:cancel_request(call.id)
    end
    self:finish(call, nil, "Cancelled.")
  end
end

---@return string? problem
function Server:start()
  if self.client then
    return nil
  end
  local command, problem = config.command()
  if not command then
    return problem
  end
  local settings = vim.tbl_extend("force", vim.empty_dict(), config.read().settings, self.overrides)
  local id = vim.lsp.start({
    name = "nightdesk",
    cmd = command,
    -- The project's Python modules must not shadow the server's. Shell commands get the value back.
    cmd_env = vim.env.PYTHONPATH and { PYTHONPATH = "", NIGHTDESK_USER_PYTHONPATH = vim.env.PYTHONPATH },
    root_dir = self.root,
    init_options = settings,
    capabilities = {
      experimental = { nightdesk = true, nightdeskLanguageServers = true },
      general = { positionEncodings = { position_encoding() } },
    },
    handlers = handlers.of(self.root, self.listener),
    on_init = function(client)
      self.client = client
      buffers.follow(client)
      vim.schedule(function()
        self:send_waiting()
      end)
    end,
    on_attach = buffers.give_back_defaults,
    on_exit = vim.schedule_wrap(function(code, signal, client_id)
      if self.client and self.client.id == client_id then
        self:exited(code ~= 0 or signal ~= 0)
      end
    end),
  }, {
    attach = false,
    silent = true,
    reuse_client = function()
      return false
    end,
  })
  self.client = id and vim.lsp.get_client_by_id(id)
  return not self.client and ("%s cannot be started. See :checkhealth nightdesk."):format(command[1]) or nil
end

---@param overrides table<string, any>
function Server:restart(overrides)
  self.overrides = overrides
  if self.client then
    self.client:stop()
    self:exited(false)
  end
end

---@private
function Server:send_waiting()
  for _, call in ipairs(self.client and self.calls or {}) do
    if not call.id then
      call.id = select(
        2,
        self.client:request("workspace/executeCommand", call.command, function(failure, result)
          self:finish(
            call,
            handlers.without_nulls(result),
            failure and failure.message,
            remedy_of(call, failure)
          )
        end)
      )
    end
  end
end

---@private
function Server:finish(call, result, problem, remedy)
  for index, each in ipairs(self.calls) do
    if each == call then
      table.remove(self.calls, index)
      return call.done(result, problem, remedy)
    end
  end
end

---@private
function Server:exited(crashed)
  local had_started, calls, now = self.client.initialized, self.calls, vim.uv.now()
  self.client, self.calls = nil, {}
  if vim.v.exiting ~= vim.NIL then
    return
  end
  if crashed and had_started then
    self.crashes = vim.tbl_filter(function(time)
      return now - time < RESTART_WINDOW_MS
    end, self.crashes)
    table.insert(self.crashes, now)
    if #self.crashes <= MOST_RESTARTS then
      self:start()
    end
  end
  self.listener.stopped()
  local problem = had_started and "The server stopped. The conversation is kept: send a message to go on."
    or "The server did not start. See :checkhealth nightdesk."
  for _, call in ipairs(calls) do
    call.done(nil, problem)
  end
end

return Server
