---Text from the server, made fit for buffers and messages.
local M = {}

---@param text string
---@return string[]
function M.lines(text)
  return vim.split((text:gsub("\r\n", "\n"):gsub("\n$", "")), "\n", { plain = true })
end

---@param text string
---@param width? integer In screen cells.
---@return string
function M.one_line(text, width)
  text = vim.trim((text:gsub("[%z\1-\31\127]+", " ")))
  if width and vim.api.nvim_strwidth(text) > width then
    text = vim.fn.strcharpart(text, 0, width - 1)
    while text ~= "" and vim.api.nvim_strwidth(text) >= width do
      text = vim.fn.slice(text, 0, -1)
    end
    return text .. "…"
  end
  return text
end

---A code block that its content cannot close.
---@param text string
---@param language? string
---@return string[]
function M.fenced(text, language)
  local fence = "```"
  for run in text:gmatch("```+") do
    fence = #run >= #fence and run .. "`" or fence
  end
  return vim.list_extend(vim.list_extend({ fence .. (language or "") }, M.lines(text)), { fence })
end

---@param rows string[][]
---@return string[] lines With the columns aligned.
function M.columns(rows)
  local widths = {}
  for _, row in ipairs(rows) do
    for column, cell in ipairs(row) do
      widths[column] = math.max(widths[column] or 0, vim.api.nvim_strwidth(M.one_line(cell)))
    end
  end
  return vim.tbl_map(function(row)
    local line = ""
    for column, cell in ipairs(row) do
      cell = M.one_line(cell)
      line = line
        .. cell
        .. (" "):rep(widths[column] > 0 and widths[column] - vim.api.nvim_strwidth(cell) + 2 or 0)
    end
    return (line:gsub(" +$", ""))
  end, rows)
end

---@param count number
---@param noun string
function M.counted(count, noun)
  return ("%d %s%s"):format(count, noun, count == 1 and "" or "s")
end

---@param count number
function M.short(count)
  return count < 1e3 and ("%d"):format(count)
    or count < 1e6 and ("%.1fk"):format(count / 1e3)
    or ("%.1fM"):format(count / 1e6)
end

---@param usage nightdesk.Usage
function M.tokens(usage)
  return usage.inputTokens + usage.cacheReadTokens + usage.cacheWriteTokens + usage.outputTokens
end

---@param usage { cost: number, estimatedCost: number }
function M.cost(usage)
  return (usage.estimatedCost > 0 and "about " or "")
    .. (usage.cost < 0.1 and "$%.3f" or "$%.2f"):format(usage.cost)
end

---@param tokens number
---@param usage { cost: number, estimatedCost: number }
function M.spent(tokens, usage)
  return M.short(tokens) .. " tokens" .. (usage.cost > 0 and " · " .. M.cost(usage) or "")
end

---Cut to one line, since a longer message brings up a prompt that takes the user's next key.
---@param message string
---@param level? integer
function M.notice(message, level)
  vim.notify(M.one_line("Nightdesk: " .. message, vim.v.echospace), level)
end

---Whole, as the answer to something that the user just asked for.
---@param message string
function M.warn(message)
  vim.notify("Nightdesk: " .. M.one_line(message), vim.log.levels.WARN)
end

return M
