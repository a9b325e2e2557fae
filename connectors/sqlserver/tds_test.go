package sqlserver_test

import (
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"io"
	"net"
	"slices"
	"time"
	"unicode/utf16"
)

// The parts of MS-TDS 7.4 that the mock needs. Its message types:
const (
	sqlBatch           = 0x01
	remoteCall         = 0x03
	tabularResult      = 0x04
	attention          = 0x06
	transactionManager = 0x0E
	login7             = 0x10
	prelogin           = 0x12
)

// The statuses of a DONE token.
const (
	doneFinal     = 0x00
	doneError     = 0x02
	doneAttention = 0x20
)

var le = binary.LittleEndian

func receive(conn net.Conn) (kind byte, message []byte, err error) {
	for {
		var header [8]byte
		if _, err := io.ReadFull(conn, header[:]); err != nil {
			return 0, nil, err
		}
		payload := make([]byte, binary.BigEndian.Uint16(header[2:])-8)
		if _, err := io.ReadFull(conn, payload); err != nil {
			return 0, nil, err
		}
		if message = append(message, payload...); header[1]&1 != 0 {
			return header[0], message, nil
		}
	}
}

func send(conn net.Conn, message []byte, whole bool) {
	for payload := range slices.Chunk(message, 4088) {
		header := []byte{tabularResult, 0, 0, 0, 0, 0, 1, 0}
		if message = message[len(payload):]; len(message) == 0 && whole {
			header[1] = 1
		}
		binary.BigEndian.PutUint16(header[2:], uint16(len(payload)+8))
		_, _ = conn.Write(append(header, payload...))
	}
}

func ucs2(text string) (out []byte) {
	for _, unit := range utf16.Encode([]rune(text)) {
		out = le.AppendUint16(out, unit)
	}
	return out
}

func fromUCS2(data []byte) string {
	var units []uint16
	for pair := range slices.Chunk(data, 2) {
		units = append(units, le.Uint16(pair))
	}
	return string(utf16.Decode(units))
}

// number is little-endian, in n bytes.
func number(x int64, n int) []byte { return le.AppendUint64(nil, uint64(x))[:n:n] }

// sized puts the length, in n bytes, before a value.
func sized(n int, parts ...[]byte) []byte {
	value := slices.Concat(parts...)
	return append(number(int64(len(value)), n), value...)
}

func bVarChar(text string) []byte { return append([]byte{byte(len(ucs2(text)) / 2)}, ucs2(text)...) }

// chunked is a partially length-prefixed value.
func chunked(value []byte) []byte {
	return slices.Concat(number(int64(len(value)), 8), sized(4, value), number(0, 4))
}

func unhex(digits string) []byte {
	out, err := hex.DecodeString(digits)
	if err != nil {
		panic(err)
	}
	return out
}

// date is days since 0001-01-01, and clock is tenths of a microsecond since midnight.
func date(t time.Time) []byte { return number((t.Unix()+62135596800)/86400, 3) }

func clock(t time.Time) []byte { return number(int64(t.Sub(t.Truncate(24*time.Hour))/100), 5) }

func done(status int64) []byte {
	return slices.Concat([]byte{0xFD}, number(status, 2), make([]byte, 10))
}

func failure(message string) []byte {
	return slices.Concat([]byte{0xAA}, sized(2, number(50000, 4), []byte{1, 16}, number(int64(len(message)), 2), ucs2(message), []byte{0, 0}, number(1, 4)), done(doneError))
}

// preloginAnswer has a version, and says that there is no encryption.
var preloginAnswer = unhex("00000b0006" + "0100110001" + "ff" + "100000000000" + "02")

var loginAck = slices.Concat([]byte{0xAD}, sized(2, unhex("0174000004"), bVarChar("mock"), unhex("10000000")), done(doneFinal))

func loginPassword(message []byte) string {
	at, n := le.Uint16(message[44:]), le.Uint16(message[46:])
	password := slices.Clone(message[at : at+2*n])
	for i, b := range password {
		b ^= 0xA5
		password[i] = b<<4 | b>>4
	}
	return fromUCS2(password)
}

// callParameters reads a call of sp_executesql: the statement, its declarations and its values,
// each as text that sorts as the value does.
func callParameters(message []byte) (values []string) {
	take := func(n int) (taken []byte) {
		taken, message = message[:n], message[n:]
		return taken
	}
	for take(6); len(message) > 0; {
		take(2*int(take(1)[0]) + 1) // the name and the status
		kind := take(1)[0]
		if kind == 0x26 {
			values = append(values, fmt.Sprintf("%020d", int64(le.Uint64(take(10)[2:]))))
			continue
		}
		var value []byte
		most := le.Uint16(take(2))
		if kind == 0xE7 {
			take(5) // the collation
		}
		if most != 0xFFFF {
			value = take(int(le.Uint16(take(2))))
		} else {
			for take(8); le.Uint32(message) > 0; {
				value = append(value, take(int(le.Uint32(take(4))))...)
			}
			take(4)
		}
		if kind == 0xE7 {
			values = append(values, fromUCS2(value))
		} else {
			values = append(values, hex.EncodeToString(value))
		}
	}
	return values
}
