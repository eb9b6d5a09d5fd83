-- One exchange of a replica with Valkey, as `valkey.rs` sends and reads it. Times are milliseconds by Valkey's clock.

local STATE = KEYS[1] -- The format, and the last version that was given out.
local USAGE = KEYS[2] -- A row's id -> requests, input, cached and output tokens, and billionths of a dollar.
local CHANGES = KEYS[3] -- Rows' ids, by the version of their last change.
local SPENT = KEYS[4] -- An account -> the sums of its rows, as the first two measures.
local REPLICAS = KEYS[5] -- A replica -> the numbers of its first and last exchange, and when it last had all written.
local LOADS = KEYS[6] -- A scope -> each replica's five measures, when its oldest request expires, and the exchange's number.
local NOTES = KEYS[7] -- Routers' notes, by version.

local MINUTE, HOUR, DAY = 60000, 3600000, 86400000
local MAX_NOTES = 65536
-- The measures of `claim.rs`. A dead replica's requests and tokens count for the rest of their minute.
local NANOS, TOKENS, REQUESTS, MINUTE_TOKENS, MEASURES, FREES_AT, EXCHANGE = 1, 2, 3, 4, 5, 6, 7
local FIRST, LAST, WRITTEN = 1, 2, 3

local request = cjson.decode(ARGV[1])
local time = redis.call('TIME')
local now = time[1] * 1000 + math.floor(time[2] / 1000)

-- cjson would write only 14 digits.
local function digits(number)
  return string.format('%.0f', number)
end

local function encode(numbers)
  local texts = {}
  for index, number in ipairs(numbers) do
    texts[index] = digits(number)
  end
  return '[' .. table.concat(texts, ',') .. ']'
end

local function read(key, field, default)
  local text = redis.call('HGET', key, field)
  return text and cjson.decode(text) or default
end

local format = read(STATE, 'format', request.format)
if format > request.format then
  return redis.error_reply('NEWERFORMAT ' .. format)
end
local own = read(REPLICAS, request.replica, { 0, 0, now - MINUTE })
if own[LAST] < request.applied then
  return redis.error_reply('DATALOST an exchange that was applied is missing')
end
if own[LAST] >= request.number then
  return redis.error_reply('LATE a later exchange has been applied')
end
-- A replica begins afresh after a loss of data, since an old snapshot may have loads that it has long forgotten.
own[FIRST] = request.applied == 0 and request.number or own[FIRST]
own[LAST] = request.number
own[WRITTEN] = request.is_complete and now or own[WRITTEN]
redis.call('HSET', REPLICAS, request.replica, encode(own))

-- Versions are microseconds, so that old ones can be told by their age.
local version = math.max(read(STATE, 'version', 0), now * 1000)
local function next_version()
  version = version + 1
  return digits(version)
end

-- A row holds totals, so one that is no newer than the stored one changes nothing.
local function write_row(row)
  local old, new = read(USAGE, row.id, { 0, 0, 0, 0, 0 }), row.totals
  if new[1] <= old[1] then
    return
  end
  redis.call('HSET', USAGE, row.id, encode(new))
  redis.call('ZADD', CHANGES, next_version(), row.id)
  for _, account in ipairs(row.accounts) do
    local spent = read(SPENT, account, { 0, 0 })
    spent[NANOS] = spent[NANOS] + (new[5] - old[5])
    spent[TOKENS] = spent[TOKENS] + (new[2] - old[2]) + (new[4] - old[4])
    redis.call('HSET', SPENT, account, encode(spent))
  end
end

-- A replica that has been silent for ten minutes is forgotten.
local replicas, others = { [request.replica] = own }, {}
local stored = redis.call('HGETALL', REPLICAS)
for index = 1, #stored, 2 do
  local name, replica = stored[index], cjson.decode(stored[index + 1])
  if name ~= request.replica and now - replica[WRITTEN] >= 10 * MINUTE then
    redis.call('HDEL', REPLICAS, name)
  elseif name ~= request.replica then
    replicas[name] = replica
    others[#others + 1] = { name, replica[WRITTEN] }
  end
end

-- The loads of the scopes that this exchange touches, by replica. They are written back at the end.
local scopes = {}
local function loads_of(scope)
  if not scopes[scope] then
    scopes[scope] = {}
    for name, load in pairs(read(LOADS, scope, {})) do
      if replicas[name] and load[EXCHANGE] >= replicas[name][FIRST] then
        scopes[scope][name] = load
      end
    end
  end
  return scopes[scope]
end

local function write_loads(scope, loads)
  local entries = {}
  for name, load in pairs(loads) do
    if math.max(unpack(load, 1, MEASURES)) > 0 then
      entries[#entries + 1] = cjson.encode(name) .. ':' .. encode(load)
    end
  end
  if #entries == 0 then
    redis.call('HDEL', LOADS, scope)
  else
    redis.call('HSET', LOADS, scope, '{' .. table.concat(entries, ',') .. '}')
  end
end

-- Grants a claim and gives nothing, or gives the measure, its excess, and when the oldest request expires.
local function judge(claim)
  local loads = loads_of(claim.scope)
  local spent = claim.account == '' and { 0, 0 } or read(SPENT, claim.account, { 0, 0 })
  local used, frees_at = { spent[NANOS], spent[TOKENS], 0, 0, 0 }, now + MINUTE
  for name, load in pairs(loads) do
    local silence = now - replicas[name][WRITTEN]
    for measure = 1, MEASURES do
      local lasts = (measure == REQUESTS or measure == MINUTE_TOKENS) and MINUTE or request.lease
      if silence < lasts then
        used[measure] = used[measure] + load[measure]
      end
    end
    if load[REQUESTS] > 0 and silence < request.lease then
      frees_at = math.min(frees_at, load[FREES_AT])
    end
  end
  for measure = 1, MEASURES do
    local ceiling = claim.ceiling[measure]
    if used[measure] > ceiling and ceiling < 2 ^ 62 then
      return { measure - 1, math.min(used[measure] - ceiling, 2 ^ 53), frees_at - now }
    end
  end
  local load = loads[request.replica] or { 0, 0, 0, 0, 0, now + MINUTE, request.number }
  for measure = 1, MEASURES do
    load[measure] = load[measure] + claim.amount[measure]
  end
  loads[request.replica] = load
  return {}
end

-- The entries of a sorted set after a version: the last version, whether there may be more, and the entries.
local function page(key, after, entry_of)
  local found = redis.call('ZRANGEBYSCORE', key, '(' .. digits(after), '+inf', 'WITHSCORES', 'LIMIT', 0, request.page)
  local entries = {}
  for index = 1, #found, 2 do
    entries[#entries + 1] = entry_of(found[index])
  end
  return { tonumber(found[#found]) or after, #found == 2 * request.page and 1 or 0, entries }
end

for _, row in ipairs(request.rows) do
  write_row(row)
end
for _, note in ipairs(request.notes) do
  redis.call('ZADD', NOTES, next_version(), digits(now + note.lasts) .. ' ' .. note.text)
end
if #request.rows + #request.notes > 0 or request.applied == 0 then
  redis.call('HSET', STATE, 'format', request.format, 'version', digits(version))
  redis.call('ZREMRANGEBYSCORE', CHANGES, '-inf', digits((now - request.kept_days * DAY) * 1000))
  redis.call('ZREMRANGEBYSCORE', NOTES, '-inf', digits((now - HOUR) * 1000))
  redis.call('ZREMRANGEBYRANK', NOTES, 0, -MAX_NOTES - 1)
end

for _, report in ipairs(request.loads) do
  report.load[FREES_AT] = now + report.frees_in
  report.load[EXCHANGE] = request.number
  loads_of(report.scope)[request.replica] = report.load
end
local verdicts = {}
for call, claims in ipairs(request.calls) do
  verdicts[call] = {}
  for index, claim in ipairs(claims) do
    verdicts[call][index] = judge(claim)
    if #verdicts[call][1] > 0 then
      break
    end
  end
end
for scope, loads in pairs(scopes) do
  write_loads(scope, loads)
end

local rows = page(CHANGES, request.rows_version, function(id)
  return { id, redis.call('HGET', USAGE, id) or '' }
end)
local notes = page(NOTES, request.notes_version, function(entry)
  local expires, text = string.match(entry, '^(%d+) (.*)$')
  return tonumber(expires) > now and { text, expires - now } or nil
end)
return { now, others, rows, notes, verdicts }
