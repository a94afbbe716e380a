"""Cache ID registers of real and emulated cores, with the geometry that each stands for."""

# Core, CTR, CLIDR, FEAT_CCIDX; then level, type, CCSIDR, KiB, ways, line and sets of each cache.
VECTORS = [
    (
        "ARM1176",
        0x1D152152,
        0x0,
        False,
        [(1, "data", 0x0, 16, 4, 32, 128), (1, "instruction", 0x0, 16, 4, 32, 128)],
    ),
    (
        "ARM11 MPCore",
        0x1D192992,
        0x0,
        False,
        [(1, "data", 0x0, 32, 4, 32, 256), (1, "instruction", 0x0, 32, 4, 32, 256)],
    ),
    (
        "A8, 16 KiB",
        0x82048004,
        0xA000023,
        False,
        [
            (1, "data", 0xE007E01A, 16, 4, 64, 64),
            (1, "instruction", 0x2007E01A, 16, 4, 64, 64),
            (2, "unified", 0xF03FE03A, 256, 8, 64, 512),
        ],
    ),
    (
        "A8, 32 KiB",
        0x82048004,
        0xA000023,
        False,
        [
            (1, "data", 0xE00FE01A, 32, 4, 64, 128),
            (1, "instruction", 0x200FE01A, 32, 4, 64, 128),
            (2, "unified", 0xF03FE03A, 256, 8, 64, 512),
        ],
    ),
    (
        "A9",
        0x83338003,
        0x9200003,
        False,
        [(1, "data", 0x701FE019, 32, 4, 32, 256), (1, "instruction", 0x201FE019, 32, 4, 32, 256)],
    ),
    (
        "A7",
        0x84448003,
        0xA200023,
        False,
        [
            (1, "data", 0x700FE01A, 32, 4, 64, 128),
            (1, "instruction", 0x203FE009, 32, 2, 32, 512),
            (2, "unified", 0x707FE03A, 512, 8, 64, 1024),
        ],
    ),
    (
        "QEMU A15",
        0x8444C004,
        0xA200023,
        False,
        [
            (1, "data", 0x701FE00A, 32, 2, 64, 256),
            (1, "instruction", 0x201FE00A, 32, 2, 64, 256),
            (2, "unified", 0x711FE07A, 2304, 16, 64, 2304),
        ],
    ),
    (
        "A35",
        0x84448004,
        0xA200023,
        False,
        [
            (1, "data", 0x7003E01A, 8, 4, 64, 32),
            (1, "instruction", 0x2007E00A, 8, 2, 64, 64),
            (2, "unified", 0x701FE03A, 128, 8, 64, 256),
        ],
    ),
    (
        "A53, 1 MiB",
        0x84448004,
        0xA200023,
        False,
        [
            (1, "data", 0x700FE01A, 32, 4, 64, 128),
            (1, "instruction", 0x201FE00A, 32, 2, 64, 256),
            (2, "unified", 0x707FE07A, 1024, 16, 64, 1024),
        ],
    ),
    (
        "A53, 512 KiB",
        0x84448004,
        0xA200023,
        False,
        [
            (1, "data", 0x700FE01A, 32, 4, 64, 128),
            (1, "instruction", 0x201FE00A, 32, 2, 64, 256),
            (2, "unified", 0x703FE07A, 512, 16, 64, 512),
        ],
    ),
    (
        "A72",
        0x8444C004,
        0xA200023,
        False,
        [
            (1, "data", 0x701FE00A, 32, 2, 64, 256),
            (1, "instruction", 0x201FE012, 48, 3, 64, 256),
            (2, "unified", 0x707FE07A, 1024, 16, 64, 1024),
        ],
    ),
    (
        "A76",
        0x9444C004,
        0xC3000123,
        False,
        [
            (1, "data", 0x701FE01A, 64, 4, 64, 256),
            (1, "instruction", 0x201FE01A, 64, 4, 64, 256),
            (2, "unified", 0x707FE03A, 512, 8, 64, 1024),
            (3, "unified", 0x70FFE07A, 2048, 16, 64, 2048),
        ],
    ),
    (
        "V1",
        0xB444C004,
        0x82000023,
        True,
        [
            (1, "data", 0xFF0000001A, 64, 4, 64, 256),
            (1, "instruction", 0xFF0000001A, 64, 4, 64, 256),
            (2, "unified", 0x7FF0000003A, 1024, 8, 64, 2048),
        ],
    ),
    (
        "QEMU A7",
        0x84448003,
        0xA200023,
        False,
        [
            (1, "data", 0x701FE00A, 32, 2, 64, 256),
            (1, "instruction", 0x201FE00A, 32, 2, 64, 256),
            (2, "unified", 0x711FE07A, 2304, 16, 64, 2304),
        ],
    ),
    (
        "QEMU A8",
        0x82048004,
        0xA000003,
        False,
        [(1, "data", 0xE007E01A, 16, 4, 64, 64), (1, "instruction", 0x2007E01A, 16, 4, 64, 64)],
    ),
    (
        "QEMU A9",
        0x80038003,
        0x9000003,
        False,
        [(1, "data", 0xE00FE019, 16, 4, 32, 128), (1, "instruction", 0x200FE019, 16, 4, 32, 128)],
    ),
    (
        "QEMU ARM1176",
        0x1DD20D2,
        0x0,
        False,
        [(1, "data", 0x0, 64, 4, 32, 512), (1, "instruction", 0x0, 4, 4, 32, 32)],
    ),
]
# The auxiliary control register, KiB and ways.
PL310 = [
    (0x7E470000, 1024, 16),
    (0x2070000, 1024, 16),
    (0x72360000, 512, 8),
    (0x32450000, 512, 16),
    (0x7E080001, 1024, 8),
]
