"""A pymodbus server with units 1 and 3: server.py tcp|rtuovertcp|rtu PORT|PATH."""

import asyncio
import struct
import sys
import time

from pymodbus.constants import Endian
from pymodbus.datastore import ModbusServerContext, ModbusSlaveContext, ModbusSparseDataBlock
from pymodbus.framer.rtu_framer import ModbusRtuFramer
from pymodbus.framer.socket_framer import ModbusSocketFramer
from pymodbus.payload import BinaryPayloadBuilder
from pymodbus.server.async_io import ModbusSerialServer, ModbusTcpServer

CLOCK = 90  # a register that keeps changing
ORDERS = [  # ABCD, CDAB, BADC and DCBA, as (bytes, words)
    (Endian.Big, Endian.Big),
    (Endian.Big, Endian.Little),
    (Endian.Little, Endian.Big),
    (Endian.Little, Endian.Little),
]


class Registers(ModbusSparseDataBlock):
    def getValues(self, address, count=1):
        self.values[CLOCK] = int(time.monotonic() * 100) % 65536
        return super().getValues(address, count)


def every_type(byteorder, wordorder):
    b = BinaryPayloadBuilder(byteorder=byteorder, wordorder=wordorder)
    b.add_16bit_int(-1234)
    b.add_16bit_uint(54321)
    b.add_32bit_int(-123456789)
    b.add_32bit_uint(3123456789)
    b.add_32bit_float(0.1)
    b.add_64bit_int(-1234567890123456789)
    b.add_64bit_uint(18446744073709551557)
    b.add_64bit_float(-2.718281828459045)
    return b.to_registers()


def unit(number):
    holding = {5: 0b1000, 6: number, CLOCK: 0}
    holding.update(enumerate(struct.unpack(">4H", b"Pump 7\0\0"), 10))
    for i, order in enumerate(ORDERS):
        holding.update(enumerate(every_type(*order), 100 + 20 * i))
    holding.update({a: a for a in range(1000, 1300) if a != 1017})
    volts = struct.unpack(">6H", struct.pack(">3f", 230.1, 231.2, 229.3))
    return ModbusSlaveContext(
        hr=Registers(holding),
        ir=ModbusSparseDataBlock(dict(enumerate(volts))),
        co=ModbusSparseDataBlock({a: a in (2, 6) for a in range(32)}),
        di=ModbusSparseDataBlock({a: a % 3 == 0 for a in range(2100)}),
        zero_mode=True,
    )


async def main(scheme, where):
    context = ModbusServerContext(slaves={1: unit(1), 3: unit(3)}, single=False)
    if scheme == "rtu":
        server = ModbusSerialServer(context, ModbusRtuFramer, port=where, baudrate=19200, ignore_missing_slaves=True)
        await server.start()
        print("serving", flush=True)
    else:
        framer = ModbusSocketFramer if scheme == "tcp" else ModbusRtuFramer
        server = ModbusTcpServer(
            context, framer, address=("127.0.0.1", int(where)), allow_reuse_address=True, ignore_missing_slaves=True
        )
    await server.serve_forever()


asyncio.run(main(*sys.argv[1:]))
