---One project's server process: starting it, calling it, and starting it again.
local buffers = require("nightdesk.buffers")
local config = require("nightdesk.config")
local diagnostics = require("nightdesk.diagnostics")
local edits = require("nightdesk.edits")

local MOST_RESTARTS, RESTART_WINDOW_MS = 3, 60000

---@class nightdesk.Listener
---@field event fun(event: nightdesk.Event)
---@field approve fun(approval: nightdesk.Approval, answer: fun(verdict: nightdesk.Verdict))
---@field stopped fun()

---@class nightdesk.Call
---@field command lsp.ExecuteCommandParams
---@field done fun(result: any, problem: string?)
---@field id? integer Set once it is sent.

---@class nightdesk.Server
---@field root string
---@field overrides table<string, any> What the user changed since start-up. It outlives a crash.
---@field client? vim.lsp.Client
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

---@return any
local function without_nulls(value)
  if type(value) == "table" then
    for key, item in pairs(value) do
      value[key] = without_nulls(item)
    end
  elseif value == vim.NIL then
    return nil
  end
  return value
end

---Neovim runs the handler of a request in a coroutine, so the answer can come later.
---@param handle fun(params: any, answer: fun(result: any))
local function answering_later(handle)
  return function(_, params)
    local waiting = coroutine.running()
    handle(
      without_nulls(params),
      vim.schedule_wrap(function(result)
        coroutine.resume(waiting, result)
      end)
    )
    return (coroutine.yield())
  end
end

---Neovim warns about a buffer whose servers count columns differently, so follow those that are running.
local function position_encoding()
  local other = vim.lsp.get_clients({ bufnr = 0 })[1]
  return other and other.offset_encoding or "utf-16"
end

---Run the command `nightdesk.<name>`. `done` is called exactly once.
---@param name string
---@param params table
---@param done fun(result: any, problem: string?)
---@return fun() cancel
function Server:call(name, params, done)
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
      experimental = { nightdesk = true },
      general = { positionEncodings = { position_encoding() } },
    },
    handlers = {
      ["nightdesk/event"] = function(_, event)
        self.listener.event(without_nulls(event))
      end,
      ["nightdesk/approve"] = answering_later(self.listener.approve),
      ["nightdesk/diagnostics"] = answering_later(diagnostics.report),
      ["nightdesk/edit"] = function(_, params)
        return { applied = edits.apply(self.client, params) }
      end,
      ["nightdesk/save"] = function(_, params)
        return { saved = edits.save(params.uris) }
      end,
    },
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
  }, { attach = false, silent = true })
  self.client = id and vim.lsp.get_client_by_id(id)
  return not self.client and ("%s cannot be started. See :checkhealth nightdesk."):format(command[1]) or nil
end

---@private
function Server:send_waiting()
  for _, call in ipairs(self.client and self.calls or {}) do
    if not call.id then
      call.id = select(
        2,
        self.client:request("workspace/executeCommand", call.command, function(failure, result)
          self:finish(call, without_nulls(result), failure and failure.message)
        end)
      )
    end
  end
end

---@private
function Server:finish(call, result, problem)
  for index, each in ipairs(self.calls) do
    if each == call then
      table.remove(self.calls, index)
      return call.done(result, problem)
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
