-- The sandbox's `match`, with the regular expressions of PCRE2.
local ffi = require("ffi")
local bindings = require("bindings")
local errors = require("errors")

local C = bindings.C

local MOST_KEPT, ANY_BYTES, OK = 64, 2, 0

local kept, kept_count = {}, 0
local made, problem = ffi.new("weir_pattern *[1]"), ffi.new("weir_error")
local group_count = ffi.new("uint32_t[1]")
local NO_PART = ffi.cast("size_t", -1LL) -- a negative double has no defined unsigned value

local function compile(text)
    if string.find(text, "\0", 1, true) then
        errors.fail("a pattern cannot hold a NUL; write \\x00")
    elseif C.weir_pattern_compile(text, ANY_BYTES, made, problem) ~= OK then
        errors.fail("the pattern %s is wrong: %s", errors.quote(text), ffi.string(problem.message))
    end
    local pattern = ffi.gc(made[0], C.weir_pattern_free)
    local count = C.weir_pattern_group_count(pattern)
    local match = C.weir_match_create(count)
    errors.need(match ~= nil)
    return {pattern = pattern, groups = count - 1, match = ffi.gc(match, C.weir_match_free)}
end

-- Lua's collector does not see their size, so patterns made from data are freed here.
local function forget_all()
    for _, compiled in pairs(kept) do
        C.weir_pattern_free(ffi.gc(compiled.pattern, nil))
        C.weir_match_free(ffi.gc(compiled.match, nil))
    end
    kept, kept_count = {}, 0
end

local function find(text)
    if not kept[text] then
        if kept_count == MOST_KEPT then
            forget_all()
        end
        kept[text], kept_count = compile(text), kept_count + 1
    end
    return kept[text]
end

local function group_text(text, groups, index)
    if index < group_count[0] and groups[index].start ~= NO_PART then
        return string.sub(text, tonumber(groups[index].start) + 1, tonumber(groups[index].stop))
    end
    return nil
end

local function groups_from(text, groups, index, last)
    if index == last then
        return (group_text(text, groups, index))
    end
    return group_text(text, groups, index), groups_from(text, groups, index + 1, last)
end

return function(text, pattern)
    if type(pattern) ~= "string" then
        errors.fail("match takes a text and a pattern")
    end
    local compiled = find(pattern)
    local status = C.weir_pattern_match(compiled.pattern, text, #text, compiled.match, problem)
    if status == errors.NOT_FOUND then
        return nil
    elseif status ~= OK then
        errors.fail("match gave up on %s: %s", errors.quote(text), ffi.string(problem.message))
    end
    local groups = C.weir_match_groups(compiled.match, group_count)
    return groups_from(text, groups, math.min(compiled.groups, 1), compiled.groups)
end
