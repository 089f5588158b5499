---The results of long commands, as Markdown.
local text = require("nightdesk.text")

local M = {}

local function block(content, language)
  return content ~= "" and table.concat(text.fenced(content, language), "\n") or ""
end

local function grid(rows)
  return block(table.concat(text.columns(rows), "\n"))
end

local function paragraphs(parts)
  return vim
    .iter(parts)
    :filter(function(part)
      return part ~= ""
    end)
    :join("\n\n")
end

local function percent(share)
  return share and ("%.0f%%"):format(100 * share) or "-"
end

local function spending(result)
  return text.counted(result.calls, "model call")
    .. ", "
    .. text.spent(text.tokens(result.usage), result.usage)
end

function M.message(result)
  return result.message
end

function M.shared(result)
  local messages = vim.tbl_map(M.message, result.skills)
  return messages[1] and paragraphs(messages) or result.message
end

function M.matches(found)
  local parts = vim.tbl_map(function(match)
    local command = text.one_line((':Nightdesk skills install "%s" "%s"'):format(match.source, match.path))
    return ("**%s**: %s\n%s"):format(
      text.one_line(match.name),
      text.one_line(match.description, 300),
      block(command)
    )
  end, found)
  return parts[1] and paragraphs(parts) or "No skill matches."
end

function M.synced(result)
  local pulled = vim.tbl_map(function(commit)
    return ("- pulled %s %s"):format(commit.commit:sub(1, 7), text.one_line(commit.subject))
  end, result.pulled)
  return paragraphs({ table.concat(pulled, "\n"), result.message })
end

function M.trial(result)
  local found, rows = result.trial, { { "", "with", "without", "95% interval" } }
  for _, each in ipairs({
    { "Pass rate", found.passRate, ".0f%%", 100 },
    { "Steps", found.steps, ".1f", 1 },
    { "Tokens", found.tokens, ".0f", 1 },
  }) do
    local name, measure, form, scale = each[1], each[2], each[3], each[4]
    local plain, signed, ends = "%" .. form, "%+" .. form, measure.interval
    table.insert(rows, {
      name,
      plain:format(measure.withSkill * scale),
      plain:format(measure.withoutSkill * scale),
      ends and (signed .. " to " .. signed):format(ends[1] * scale, ends[2] * scale) or "unknown",
    })
  end
  local verdict = ("**%s: %s**"):format(result.skill, found.verdict)
  return paragraphs({
    verdict,
    grid(rows),
    result.caveat,
    ("%s, %s."):format(text.counted(found.tasks, "task"), spending(result)),
  })
end

function M.evolved(result)
  local rows = { { "", "train", "holdout", "final" } }
  for _, each in ipairs({ { "Seed", result.seedScores }, { "Best", result.bestScores } }) do
    table.insert(rows, { each[1], percent(each[2].train), percent(each[2].holdout), percent(each[2].final) })
  end
  return paragraphs({
    block(result.diff, "diff"),
    grid(rows),
    result.conclusion,
    #result.overfit > 0 and text.counted(#result.overfit, "variant") .. " overfit the training cases." or "",
    result.stop == "budget" and "The budget is spent. Run it again to go on." or "",
    result.commit ~= "" and ("Committed as %s."):format(result.commit:sub(1, 7)) or "",
    ("%s, %s. Report: %s"):format(text.counted(result.variants, "variant"), spending(result), result.report),
  })
end

function M.curated(result)
  local lines = {}
  for _, change in ipairs(result.changes) do
    local mood = change.proposal and " (proposed: see :Nightdesk log)" or result.dryRun and " (dry run)" or ""
    local names = table.concat(change.skills, ", ")
    table.insert(lines, text.one_line(("- %s %s%s: %s"):format(change.action, names, mood, change.reason)))
  end
  for _, problem in ipairs(result.problems) do
    table.insert(lines, "- Left undone: " .. text.one_line(problem))
  end
  return #lines > 0 and table.concat(lines, "\n") or "Nothing to change."
end

return M
