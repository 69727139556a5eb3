-- Dates and timestamps: their parts, and arithmetic in days and in seconds.
local errors = require("errors")
local values = require("data/values")

local DAY, BILLION = 86400, 1e9
local FIRST_DAY, LAST_DAY = -719162, 2932896 -- the years 1 to 9999

local times = {}

-- Seconds since 1970 on the clock of the place that the value was written for.
local function wall_seconds(time)
    local count = tonumber(time._integer)
    return time._type == values.DATE and count * DAY or count + time._scale * 60
end

local function format(time, pattern)
    local offset = math.abs(time._scale)
    local zone = string.format("%s%02d%02d", time._scale < 0 and "-" or "+",
        math.floor(offset / 60), offset % 60)
    return os.date("!" .. string.gsub(pattern, "%%(.)", {z = zone}), wall_seconds(time))
end

local parts = {
    year = "%Y", month = "%m", day = "%d", hour = "%H", minute = "%M", second = "%S",
    weekday = "%u",
}

function times.index(time, name)
    if name == "format" then
        return format
    elseif string[name] then
        return function(_, ...) return string[name](values.print(time), ...) end
    elseif not parts[name] then
        errors.fail("a date or timestamp has no %s%s", tostring(name),
            errors.suggest(tostring(name), parts))
    end
    return tonumber(os.date("!" .. parts[name], wall_seconds(time)))
end

local function checked(day, time)
    if not (day >= FIRST_DAY and day <= LAST_DAY) then
        errors.fail("the result is not within the years 1 to 9999")
    end
    return time
end

function times.date_of(timestamp)
    return values.Box(math.floor(wall_seconds(timestamp) / DAY), 0, values.DATE, 0, 0)
end

-- A date so many days later, or a timestamp so many seconds.
function times.add(time, amount)
    local count = tonumber(time._integer)
    local whole = math.floor(amount)
    if time._type == values.DATE then
        if whole ~= amount then
            errors.fail("only whole days can be added to a date")
        end
        return checked(count + whole, values.Box(count + whole, 0, values.DATE, time._flags, 0))
    end
    local nanoseconds = time._size + math.floor((amount - whole) * BILLION + 0.5)
    count = count + whole + math.floor(nanoseconds / BILLION)
    return checked(math.floor(count / DAY),
        values.Box(count, nanoseconds % BILLION, values.TIMESTAMP, time._flags, time._scale))
end

-- Days between two dates, or seconds between two timestamps.
function times.subtract(a, b)
    if a._type ~= b._type or not values.compare(a, b) then
        errors.fail("cannot subtract %s from %s", values.describe(b), values.describe(a))
    end
    local whole = tonumber(a._integer - b._integer)
    if a._type == values.DATE or a._size == b._size then
        return whole
    end
    return values.compute(values.ADD, whole,
        values.compute(values.DIVIDE, a._size - b._size, BILLION))
end

return times
