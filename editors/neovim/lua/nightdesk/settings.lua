---A conversation's mode, model and effort, and a first model for somebody who has none.
local text = require("nightdesk.text")

local M = {}

---@param label string
---@param name "approval"|"model"|"effort"
---@return fun(project: nightdesk.Project, value: string)
function M.subcommand(label, name)
  return function(project, value)
    local chat = project.chat
    chat.choices[name] = value ~= "" and value or chat.choices[name]
    local is_change = chat.session and value ~= ""
    local params = { sessionId = chat.session, [name] = is_change and value or nil }
    project:call(is_change and "configure" or "status", params, function(status)
      project.status = status
      project:changed()
      text.notice(("%s is %s"):format(label, chat:setting(name) or "not set"))
    end)
  end
end

local function use(project, choice)
  if project:state() ~= "idle" then
    return text.warn("Work is running. Wait for it, or stop it with :Nightdesk cancel.")
  end
  project.chat.offers:drop()
  project.chat.choices.model = nil
  project.server:restart({ provider = "openai-compatible", base_url = choice.url, model = choice.model })
  local keep = ("vim.g.nightdesk = { settings = { base_url = %q, model = %q } }"):format(
    choice.url,
    choice.model
  )
  local lines = table.concat(text.fenced(keep, "lua"), "\n")
  project.chat:add({ kind = "text", text = "This holds until Neovim ends. To keep it, set:\n" .. lines })
  M.refresh(project)
end

---@param done fun(choices: { label: string, url: string, model: string }[])
local function local_models(project, done)
  project.server:call("models.local", {}, function(servers)
    local choices = {}
    for _, server in ipairs(servers or {}) do
      for _, model in ipairs(server.models) do
        local label = text.one_line(("%s on %s"):format(model, server.name))
        table.insert(choices, { label = label, url = server.baseUrl, model = model })
      end
    end
    done(choices)
  end)
end

---@param project nightdesk.Project
function M.set_up_model(project)
  local_models(project, function(choices)
    if not choices[1] then
      return vim.cmd.help("nightdesk-model")
    end
    vim.ui.select(choices, {
      prompt = "Use a model that runs on this machine",
      kind = "nightdesk.model",
      format_item = function(choice)
        return choice.label
      end,
    }, function(chosen)
      if chosen then
        use(project, chosen)
      end
    end)
  end)
end

---Ask for the settings in force. If they name no model, an empty chat says so, and offers any that runs here.
---@param project nightdesk.Project
function M.refresh(project)
  local chat = project.chat
  project.server:call("status", { sessionId = chat.session }, function(status, problem)
    project.status = status
    project:changed()
    problem = problem or status.problem
    if problem == "" or chat.page:last() then
      return
    end
    chat:add({ kind = "note", text = problem, highlight = "NightdeskFailed" })
    if status then
      local_models(project, function(choices)
        if choices[1] then
          local others = choices[2] and ", or another model that runs here" or ""
          chat.offers:add("Use " .. choices[1].label .. others, function()
            if choices[2] then
              M.set_up_model(project)
            else
              use(project, choices[1])
            end
          end)
        end
      end)
    end
  end)
end

return M
