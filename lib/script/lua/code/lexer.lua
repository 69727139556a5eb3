-- Cuts valid Lua into tokens. Each has its `text`, the `space` and comments before it, its `line`,
-- and a `kind`: "name", "number", "string", "eof", or for the rest the text itself.
local find, match, sub = string.find, string.match, string.sub

local keywords = {}
for word in string.gmatch([[and break do else elseif end false for function if in local nil not or
    repeat return then true until while]], "%a+") do
    keywords[word] = true
end

local pairs_of_signs = {["=="] = true, ["~="] = true, ["<="] = true, [">="] = true, [".."] = true,
    ["::"] = true}

-- Each of these gives the place after what starts at `at`.

local function skip_long_brackets(source, at)
    local level = match(source, "^%[(=*)%[", at)
    return level and select(2, find(source, "]" .. level .. "]", at, true)) + 1
end

local function skip_space(source, at)
    at = match(source, "^%s*()", at)
    while sub(source, at, at + 1) == "--" do
        at = skip_long_brackets(source, at + 2) or match(source, "^[^\r\n]*()", at)
        at = match(source, "^%s*()", at)
    end
    return at
end

local function skip_quoted(source, at)
    local stops = "[\\" .. sub(source, at, at) .. "]"
    at = find(source, stops, at + 1)
    while sub(source, at, at) == "\\" do
        at = find(source, stops, at + 2)
    end
    return at + 1
end

local function skip_number(source, at)
    local exponent = find(source, "^0[xX]", at) and "^[pP][+-]" or "^[eE][+-]"
    local after = match(source, "^[%w.]+()", at)
    return find(source, exponent, after - 1) and match(source, "^%w*()", after + 1) or after
end

local function read(source, at)
    local name = match(source, "^[%a_\128-\255][%w_\128-\255]*", at)
    if name then
        return keywords[name] and name or "name", at + #name
    elseif at > #source then
        return "eof", at
    elseif find(source, "^%.?%d", at) then
        return "number", skip_number(source, at)
    elseif find(source, "^['\"]", at) then
        return "string", skip_quoted(source, at)
    elseif find(source, "^%[=*%[", at) then
        return "string", skip_long_brackets(source, at)
    end
    local size = sub(source, at, at + 2) == "..." and 3
        or pairs_of_signs[sub(source, at, at + 1)] and 2 or 1
    return sub(source, at, at + size - 1), at + size
end

local function count_lines(text)
    return select(2, string.gsub(text, "\n", ""))
end

return function(source)
    local tokens, at, line = {}, 1, 1
    repeat
        local start = skip_space(source, at)
        local kind, after = read(source, start)
        local space, text = sub(source, at, start - 1), sub(source, start, after - 1)
        line = line + count_lines(space)
        tokens[#tokens + 1] = {kind = kind, text = text, space = space, line = line}
        at, line = after, line + count_lines(text)
    until kind == "eof"
    return tokens
end
