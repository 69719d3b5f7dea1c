-- Segue's "More like this" for Rockbox: queues a mix after the song that is playing.
--
-- `segue sync --more-like-this` installs this file, and works out a mix for every song. This only looks them up, in
-- the table that more_like_this.py describes. It adds to the playlist, and takes nothing out of it.
--
-- Rockbox's Lua has 32-bit integers in place of floats, so no value here passes 2^31 and every division is exact.
--
-- SPDX-License-Identifier: MIT

local TABLE, MAGIC, VERSION = "/.segue/more-like-this", "SGML", 1
local HEADER_BYTES, KEY_BYTES, OFFSET_BYTES, PATH_BYTES = 24, 3, 4, 260
local USUAL_NAME_BYTES = 64
local KEY_PRIME = 8388593
local SONGS_A_PRESS = 20
local REMEMBERED = 100 -- songs that are not offered again
local MOST_MIXES = 16 -- read for one press

local DAMAGED = "Segue's mixes are damaged. Sync again."

-- Stop, with a message for the listener.
local function give_up(message)
    error({message = message})
end

local function number_in(bytes, first, size)
    local number = 0
    for at = first + size - 1, first, -1 do
        number = number * 256 + bytes:byte(at)
    end
    return number
end

local function key_of(path)
    local key = 0
    for at = 1, #path do
        key = (key * 256 + path:byte(at)) % KEY_PRIME
    end
    return key
end

-- ---- The table of mixes ----

local Mixes = {}
Mixes.__index = Mixes

-- Open the table in the nearest folder above a song, or return nil.
function Mixes.above(path)
    local folder = path:match("^(.*)/")
    while folder do
        local file = io.open(folder .. TABLE, "rb")
        if file then
            return setmetatable({file = file, folder = folder}, Mixes)
        end
        folder = folder:match("^(.*)/")
    end
end

-- Read up to `size` bytes, and at least `least`.
function Mixes:read(offset, size, least)
    local bytes = offset >= 0 and self.file:seek("set", offset) and self.file:read(size)
    if not bytes or #bytes < (least or size) then give_up(DAMAGED) end
    return bytes
end

function Mixes:read_header()
    local header = self:read(0, HEADER_BYTES)
    if header:sub(1, 4) ~= MAGIC then give_up(DAMAGED) end
    if header:byte(5) > VERSION then give_up("A later Segue made these mixes. Sync again to update this script.") end
    self.width, self.length = header:byte(6, 7)
    self.songs = number_in(header, 9, 4)
    self.stamp = header:sub(17, 24)
    self.row_bytes = KEY_BYTES + OFFSET_BYTES + self.width * self.length
    if self.file:seek("end") ~= number_in(header, 13, 4) or self.width < 1 then give_up(DAMAGED) end
end

-- Read `size` bytes of a song's row, leaving out the first `skip`. Songs are numbered from 1.
function Mixes:row(song, skip, size)
    if song < 1 or song > self.songs then give_up(DAMAGED) end
    return self:read(HEADER_BYTES + (song - 1) * self.row_bytes + skip, size)
end

function Mixes:key(song)
    return number_in(self:row(song, 0, KEY_BYTES), 1, KEY_BYTES)
end

-- Read up to a NUL. Most names are short, and a short read seldom reaches into a second sector.
function Mixes:text(offset)
    local text = self:read(offset, USUAL_NAME_BYTES, 1):match("^%Z*")
    return #text < USUAL_NAME_BYTES and text or self:read(offset, PATH_BYTES, 1):match("^%Z*")
end

-- A song's path from the music folder.
function Mixes:path(song)
    local at = number_in(self:row(song, KEY_BYTES, OFFSET_BYTES), 1, OFFSET_BYTES)
    local folder_at = number_in(self:read(at, OFFSET_BYTES), 1, OFFSET_BYTES)
    local name = self:text(at + OFFSET_BYTES)
    return self:text(folder_at) .. name
end

function Mixes:mix(song)
    local bytes, mix = self:row(song, KEY_BYTES + OFFSET_BYTES, self.width * self.length), {}
    for at = 1, #bytes, self.width do
        local other = number_in(bytes, at, self.width)
        if other > 0 then mix[#mix + 1] = other end
    end
    return mix
end

-- The song with this path from the music folder, whatever its case, or nil.
function Mixes:find(path)
    path = path:lower()
    local key, low, high = key_of(path), 1, self.songs + 1
    while low < high do
        local middle = (low + high - (low + high) % 2) / 2
        if self:key(middle) < key then low = middle + 1 else high = middle end
    end
    while low <= self.songs and self:key(low) == key do
        if self:path(low):lower() == path then return low end
        low = low + 1
    end
end

-- ---- What was offered lately: the table's stamp, and then songs in decimal, the oldest first ----

function Mixes:load_offered()
    local file, offered = io.open(self.folder .. TABLE .. ".offered", "rb"), {}
    local text = file and file:read(#self.stamp + 8 * REMEMBERED) or ""
    if file then file:close() end
    if text:sub(1, #self.stamp) == self.stamp then
        for song in text:sub(#self.stamp + 1):gmatch("%d+") do offered[#offered + 1] = tonumber(song) end
    end
    return offered
end

function Mixes:save_offered(offered)
    local file = io.open(self.folder .. TABLE .. ".offered", "wb")
    if not file then return end
    file:write(self.stamp, table.concat(offered, " ", math.max(1, #offered - REMEMBERED + 1)))
    file:close()
end

-- The next songs of the seed's mix that have not been offered. When that runs out, those of its songs' own mixes.
function Mixes:songs_after(seed, offered)
    local is_out, songs, own = {[seed] = true}, {}, self:mix(seed)
    for _, song in ipairs(offered) do is_out[song] = true end
    for nth = 0, math.min(#own, MOST_MIXES - 1) do
        for _, song in ipairs(nth == 0 and own or self:mix(own[nth])) do
            if not is_out[song] then
                is_out[song], songs[#songs + 1] = true, song
                if #songs == SONGS_A_PRESS then return songs end
            end
        end
    end
    return songs
end

-- ---- The press ----

local function playing_path()
    if rb.audio("status") == 0 then give_up("Play a song first.") end
    return rb.audio_current_track(0, PATH_BYTES):match("^%Z*") -- the first field of Rockbox's record of a track
end

local function queue_after_playing(paths)
    local queued = 0
    for _, path in ipairs(paths) do
        local position = queued == 0 and rb.PLAYLIST_INSERT_FIRST or rb.PLAYLIST_INSERT
        if rb.playlist("insert_track", path, position, false, false) < 0 then break end
        queued = queued + 1
    end
    rb.playlist("sync")
    return queued
end

local mixes

local function press()
    local path = playing_path()
    mixes = Mixes.above(path) or give_up("No mixes for this song. Run segue sync --more-like-this.")
    mixes:read_header()
    local seed = mixes:find(path:sub(#mixes.folder + 2)) or give_up("Segue does not know this song. Sync again.")
    local offered = mixes:load_offered()
    local songs = mixes:songs_after(seed, offered)
    if #songs == 0 then -- all that are near have been offered, so start again
        offered = {}
        songs = mixes:songs_after(seed, offered)
    end
    if #songs == 0 then give_up("No other song is like this one.") end
    local paths = {}
    for nth, song in ipairs(songs) do paths[nth] = mixes.folder .. "/" .. mixes:path(song) end
    local queued = queue_after_playing(paths)
    if queued == 0 then give_up("The playlist is full.") end
    offered[#offered + 1] = seed
    for nth = 1, queued do offered[#offered + 1] = songs[nth] end
    mixes:save_offered(offered)
    return queued == 1 and "Queued 1 song like this" or "Queued " .. queued .. " songs like this"
end

local done, result = pcall(press)
if mixes then mixes.file:close() end
if done then
    rb.splash(rb.HZ, result)
elseif type(result) == "table" then
    rb.splash(3 * rb.HZ, result.message)
else
    error(result, 0)
end
