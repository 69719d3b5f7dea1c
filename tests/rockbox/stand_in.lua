-- Runs a script as Rockbox's Lua would, as far as "More like this" can tell, and prints what it does.
--
--     lua5.1 stand_in.lua SCRIPT DRIVE PLAYING_PATH ROOM_IN_PLAYLIST

local script, drive, playing, room = arg[1], arg[2], arg[3], tonumber(arg[4])
local INSERT, INSERT_FIRST, SECTOR = -2, -4, 512
local open, open_files, sectors_read = io.open, 0, 0

-- Rockbox's numbers are 32-bit integers.
local function whole(number)
    assert(number % 1 == 0 and math.abs(number) < 2 ^ 31, "not a 32-bit integer")
    return number
end

local function open_on_drive(path, mode)
    local file = open(drive .. path:gsub("^/<[^/>]*>", ""), mode)
    if not file then return nil end
    local cached -- Rockbox keeps one sector of each file
    open_files = open_files + 1
    return {
        seek = function(_, whence, offset) return file:seek(whence, offset and whole(offset)) end,
        write = function(_, ...) return file:write(...) end,
        close = function()
            open_files = open_files - 1
            return file:close()
        end,
        read = function(_, size)
            local start, bytes = file:seek(), file:read(whole(size))
            for sector = math.floor(start / SECTOR), math.ceil(file:seek() / SECTOR) - 1 do
                sectors_read, cached = sectors_read + (sector == cached and 0 or 1), sector
            end
            return bytes
        end,
    }
end

local function playlist(action, path, position, queue, sync)
    if action == "sync" then return print("sync") end
    assert(action == "insert_track" and not queue and not sync)
    if room == 0 then return -1 end
    room = room - 1
    print(({[INSERT_FIRST] = "first", [INSERT] = "then"})[position] .. " " .. path)
    return 0
end

local rockbox = {
    rb = {
        HZ = 100,
        PLAYLIST_INSERT = INSERT,
        PLAYLIST_INSERT_FIRST = INSERT_FIRST,
        playlist = playlist,
        splash = function(_, text) print("splash " .. text) end,
        audio = function(action) return assert(action == "status") and playing ~= "" and 1 or 0 end,
        audio_current_track = function(offset, size)
            return (playing .. "\0" .. ("left over"):rep(40)):sub(offset + 1, offset + size)
        end,
    },
    io = {open = open_on_drive},
    math = {min = math.min, max = math.max},
}
for _, name in ipairs({"error", "ipairs", "pcall", "setmetatable", "table", "tonumber", "type"}) do
    rockbox[name] = _G[name]
end

setfenv(assert(loadfile(script)), rockbox)()
assert(open_files == 0, "a file was left open")
print("read " .. sectors_read * SECTOR)
