"""Event numbers, names and meanings. The numbers are checked against Arm's ARM-software/data."""

EventTable = dict[int, tuple[str, str]]


def _table(text: str) -> EventTable:
    rows = (line.split(maxsplit=2) for line in text.strip().splitlines())
    return {int(code, 16): (name, meaning) for code, name, meaning in rows}


# From ARMv7 on. A core uses these unless its own table gives the number another meaning.
COMMON = _table("""
00 sw_incr writes to the software increment register
01 l1i_cache_refill L1 instruction cache misses
02 l1i_tlb_refill L1 instruction TLB misses
03 l1d_cache_refill L1 data cache misses
04 l1d_cache L1 data cache accesses
05 l1d_tlb_refill L1 data TLB misses
06 ld_retired loads completed
07 st_retired stores completed
08 inst_retired instructions completed
09 exc_taken exceptions entered
0a exc_return returns from exceptions
0b cid_write_retired writes to the context ID
0c pc_write_retired branches and other changes of the PC
0d br_immed_retired direct branches completed
0e br_return_retired function returns completed
0f unaligned_ldst_retired unaligned loads and stores completed
10 br_mis_pred branches predicted wrongly or not at all
11 cpu_cycles core clock cycles
12 br_pred branches that the predictor could handle
13 mem_access data memory accesses
14 l1i_cache L1 instruction cache accesses
15 l1d_cache_wb lines written back from the L1 data cache
16 l2d_cache L2 cache accesses
17 l2d_cache_refill L2 cache misses
18 l2d_cache_wb lines written back from the L2 cache
19 bus_access transfers on the external bus
1a memory_error parity or ECC errors in local memories
1b inst_spec operations started, wrong paths included
1c ttbr_write_retired changes of the translation table base
1d bus_cycles external bus clock cycles
20 l2d_cache_allocate L2 lines allocated without a fetch
21 br_retired branches completed
22 br_mis_pred_retired completed branches that were mispredicted
23 stall_frontend cycles with nothing fetched to issue
24 stall_backend cycles in which fetched work could not issue
25 l1d_tlb L1 data TLB lookups
26 l1i_tlb L1 instruction TLB lookups
29 l3d_cache_allocate L3 lines allocated without a fetch
2a l3d_cache_refill L3 cache misses
2b l3d_cache L3 cache accesses
2d l2d_tlb_refill L2 TLB misses
2f l2d_tlb L2 TLB lookups
31 remote_access accesses to another socket
34 dtlb_walk page table walks for data
35 itlb_walk page table walks for instructions
36 ll_cache_rd reads of the last-level cache
37 ll_cache_miss_rd reads that missed the last-level cache
38 remote_access_rd reads from another socket
40 l1d_cache_rd L1 data cache reads
41 l1d_cache_wr L1 data cache writes
42 l1d_cache_refill_rd L1 data cache misses by reads
43 l1d_cache_refill_wr L1 data cache misses by writes
44 l1d_cache_refill_inner L1 data misses served inside the cluster
45 l1d_cache_refill_outer L1 data misses served outside the cluster
46 l1d_cache_wb_victim L1 data write-backs to make room
47 l1d_cache_wb_clean L1 data write-backs for cleaning or coherence
48 l1d_cache_inval L1 data lines invalidated
4c l1d_tlb_refill_rd L1 data TLB misses by reads
4d l1d_tlb_refill_wr L1 data TLB misses by writes
4e l1d_tlb_rd L1 data TLB lookups for reads
4f l1d_tlb_wr L1 data TLB lookups for writes
50 l2d_cache_rd L2 cache reads
51 l2d_cache_wr L2 cache writes
52 l2d_cache_refill_rd L2 cache misses by reads
53 l2d_cache_refill_wr L2 cache misses by writes
56 l2d_cache_wb_victim L2 write-backs to make room
57 l2d_cache_wb_clean L2 write-backs for cleaning or coherence
58 l2d_cache_inval L2 lines invalidated
5c l2d_tlb_refill_rd L2 TLB misses by reads
5d l2d_tlb_refill_wr L2 TLB misses by writes
5e l2d_tlb_rd L2 TLB lookups for reads
5f l2d_tlb_wr L2 TLB lookups for writes
60 bus_access_rd bus reads
61 bus_access_wr bus writes
62 bus_access_shared bus transfers of cacheable, shareable memory
63 bus_access_not_shared bus transfers of any other memory
64 bus_access_normal bus transfers of normal memory
65 bus_access_periph bus transfers to devices
66 mem_access_rd data memory reads
67 mem_access_wr data memory writes
68 unaligned_ld_spec unaligned loads started
69 unaligned_st_spec unaligned stores started
6a unaligned_ldst_spec unaligned loads and stores started
6c ldrex_spec exclusive loads started
6d strex_pass_spec exclusive stores that succeeded
6e strex_fail_spec exclusive stores that failed
6f strex_spec exclusive stores started
70 ld_spec loads started
71 st_spec stores started
72 ldst_spec loads and stores started
73 dp_spec integer operations started
74 ase_spec SIMD operations started
75 vfp_spec floating-point operations started
76 pc_write_spec changes of the PC started
77 crypto_spec cryptographic operations started
78 br_immed_spec direct branches started
79 br_return_spec function returns started
7a br_indirect_spec indirect branches started
7c isb_spec ISB barriers started
7d dsb_spec DSB barriers started
7e dmb_spec DMB barriers started
81 exc_undef undefined-instruction and other synchronous exceptions
82 exc_svc system calls
83 exc_pabort instruction aborts handled at this level
84 exc_dabort data aborts handled at this level
86 exc_irq IRQs taken
87 exc_fiq FIQs taken
88 exc_smc calls to secure firmware
8a exc_hvc calls to the hypervisor
8b exc_trap_pabort instruction aborts sent to a higher level
8c exc_trap_dabort data aborts sent to a higher level
8d exc_trap_other other traps to a higher level
8e exc_trap_irq IRQs sent to a higher level
8f exc_trap_fiq FIQs sent to a higher level
90 rc_ld_spec load-acquires started
91 rc_st_spec store-releases started
a0 l3d_cache_rd L3 cache reads
a2 l3d_cache_refill_rd L3 cache misses by reads
4000 sample_pop operations that the profiling extension could sample
4001 sample_feed operations that it sampled
4002 sample_filtrate samples that passed its filter
4003 sample_collision samples dropped because one was in flight
""")

ARM11 = _table("""
00 l1i_cache_refill instruction cache misses
01 stall_frontend cycles with no instruction in the buffer
02 stall_data_dependency cycles waiting for an earlier result
03 l1i_tlb_refill instruction micro-TLB misses
04 l1d_tlb_refill data micro-TLB misses
05 br_retired branches executed, taken or not
06 br_mis_pred branches mispredicted
07 inst_retired instructions executed
09 l1d_cache data cache accesses to cacheable memory
0a mem_access data accesses, cacheable or not
0b l1d_cache_refill data cache misses
0c l1d_cache_wb half-lines written back from the data cache
0d pc_write_retired changes of the PC by software
0f main_tlb_refill main TLB misses
10 external_access data accesses that leave the core
11 stall_lsu_full cycles with the load/store queue full
12 write_buffer_drain times that the write buffer was drained
20 etm_extout_0 cycles with the trace unit's output 0 high
21 etm_extout_1 cycles with the trace unit's output 1 high
22 etm_extout both of the trace unit's outputs, summed
23 call_retired function calls executed
24 br_return_retired function returns executed
25 br_return_pred returns predicted rightly
26 br_return_mis_pred returns predicted wrongly
ff cpu_cycles core clock cycles
""")

CORTEX_A8 = _table("""
40 stall_write_buffer_full cycles with the write buffer full
41 l2_store_merged stores merged on the way to L2
42 l2_store_bufferable bufferable stores sent to L2
43 l2d_cache L2 cache accesses
44 l2d_cache_refill L2 cache misses
45 bus_access_rd AXI read transfers
46 bus_access_wr AXI write transfers
47 replay memory operations replayed
48 replay_unaligned replays caused by unaligned accesses
49 l1d_hash_miss L1 data misses caused by the hash lookup
4a l1i_hash_miss L1 instruction misses caused by the hash lookup
4b l1d_page_colour_alias L1 data accesses that met a page-colour alias
4c neon_l1d_hit NEON accesses that hit L1
4d neon_l1d_access cacheable NEON accesses
4e neon_l2_access L2 accesses for NEON
4f neon_l2_hit NEON accesses that hit L2
50 l1i_cache L1 instruction cache accesses
51 br_return_mis_pred returns to an address other than the predicted one
52 br_direction_mis_pred branches whose direction was mispredicted
53 br_pred_taken branches predicted as taken
54 br_taken predictable branches that were taken
55 op_issued operations issued
56 stall_frontend cycles with no instruction ready to issue
57 inst_issued instructions issued
58 stall_neon_mrc cycles waiting for a value from NEON
59 stall_neon_queue cycles with a NEON queue full
5a neon_and_integer_busy cycles with both NEON and the integer core at work
70 pmu_extin_0 pulses on external input 0
71 pmu_extin_1 pulses on external input 1
72 pmu_extin pulses on both external inputs
""")

CORTEX_A9 = _table("""
40 java_bytecode bytecodes run by Jazelle
41 java_bytecode_software bytecodes handed to software
42 java_backward_branch backward branches in Jazelle
50 coherent_linefill_miss coherent line fills that no other core had
51 coherent_linefill_hit coherent line fills served by another core
60 stall_icache cycles waiting for the instruction cache
61 stall_dcache cycles waiting for the data cache
62 stall_main_tlb cycles waiting for a main TLB miss
63 strex_pass exclusive stores that succeeded
64 strex_fail exclusive stores that failed
65 data_eviction data lines evicted to make room
66 stall_issue cycles in which nothing was dispatched
67 stall_issue_empty cycles with the issue stage empty
68 inst_renamed instructions through the rename stage, wrong paths included
69 data_linefill data line fills on the bus
6a prefetch_linefill line fills asked for by the prefetcher
6b prefetch_hit hits in lines that were prefetched
6e br_return_pred returns that the predictor could handle
70 main_unit_inst instructions in the main execution unit
71 second_unit_inst instructions in the second execution unit
72 ldst_inst instructions in the load/store unit
73 vfp_inst floating-point instructions renamed
74 neon_inst NEON instructions renamed
80 stall_pld cycles with every preload slot taken
81 stall_write cycles waiting to write to memory
82 stall_main_itlb cycles waiting for the main TLB, instruction side
83 stall_main_dtlb cycles waiting for the main TLB, data side
84 stall_micro_itlb cycles waiting for the instruction micro-TLB
85 stall_micro_dtlb cycles waiting for the data micro-TLB
86 stall_dmb cycles waiting for a DMB
8a integer_clock cycles with the integer core's clock on
8b data_engine_clock cycles with the data engine's clock on
8c neon_clock cycles with NEON's clock on
8d itlb_allocate main TLB entries allocated for instructions
8e dtlb_allocate main TLB entries allocated for data
90 isb_inst ISB barriers
91 dsb_inst DSB barriers
92 dmb_inst DMB barriers
93 external_interrupt external interrupts taken
a0 ple_line_done lines fetched by the preload engine
a1 ple_line_skipped lines that the preload engine skipped
a2 ple_fifo_flush flushes of the preload engine's queue
a3 ple_request_done preload engine requests finished
a4 ple_fifo_overflow overflows of the preload engine's queue
a5 ple_request preload engine requests made
""")

_IN_ORDER = _table("""
c0 external_request requests to external memory
c1 external_request_uncached requests to external memory that bypass the caches
c2 prefetch_linefill line fills asked for by the prefetcher
c4 read_allocate_entry switches to read-allocate mode
c5 read_allocate_mode time in read-allocate mode
""")

CORTEX_A5 = _IN_ORDER | _table("""
c3 prefetch_dropped prefetches abandoned
c7 etm_extout_0 the trace unit's output 0
c8 etm_extout_1 the trace unit's output 1
c9 stall_store_buffer_full writes held up by a full store buffer
""")

CORTEX_A7 = CORTEX_A5 | _table("ca snooped data taken from another core's cache")

CORTEX_A35 = _IN_ORDER | _table("""
c6 predecode_error instructions that were pre-decoded wrongly
c7 stall_store_buffer_full writes held up by a full store buffer
c8 snooped data taken from another core's cache
c9 br_cond conditional branches executed
ca br_indirect_mis_pred indirect branches mispredicted
cb br_indirect_addr_mis_pred indirect branches with a mispredicted target
cc br_cond_mis_pred conditional branches mispredicted
d0 l1i_memory_error errors in the L1 instruction cache's RAM
d1 l1d_memory_error errors in the L1 data cache's RAM
d2 tlb_memory_error errors in the TLB's RAM
e0 stall_frontend_other cycles with no instruction, for none of the three reasons below
e1 stall_frontend_cache cycles with no instruction during an instruction cache miss
e2 stall_frontend_tlb cycles with no instruction during a micro-TLB miss
e3 stall_frontend_pderr cycles with no instruction after a pre-decode error
e4 stall_backend_ilock_other cycles interlocked, except on addresses or FP and SIMD
e5 stall_backend_ilock_agu cycles waiting for the operands of an address
e6 stall_backend_ilock_fpu cycles interlocked on FP or SIMD
e7 stall_backend_ld_cache cycles held by a load that missed
e8 stall_backend_st cycles held by a store
""")

CORTEX_A53 = CORTEX_A35 | _table("c3 l1i_throttle times that instruction fetch was throttled")

CORTEX_A55 = _table("""
c0 l3d_cache_refill_prefetch L3 line fills asked for by the prefetcher
c1 l2d_cache_refill_prefetch L2 line fills asked for by the prefetcher
c2 l1d_cache_refill_prefetch L1 line fills asked for by the prefetcher
c3 l2d_ws_mode cycles of write streaming past L2
c4 l1d_ws_mode_entry switches to write streaming
c5 l1d_ws_mode cycles of write streaming past L1
c6 predecode_error instructions that were pre-decoded wrongly
c7 l3d_ws_mode cycles of write streaming past L3
c9 br_cond_pred conditional branches that the predictor could handle
ca br_indirect_mis_pred indirect branches mispredicted
cb br_indirect_addr_mis_pred indirect branches with a mispredicted target
cc br_cond_mis_pred conditional branches mispredicted
cd br_indirect_addr_pred indirect branches with a predicted target
ce br_return_addr_pred returns with a predicted target
cf br_return_addr_mis_pred returns with a mispredicted target
d0 l2d_llwalk_tlb lookups in the last-level walk cache
d1 l2d_llwalk_tlb_refill misses in the last-level walk cache
d2 l2d_l2walk_tlb lookups in the level-2 walk cache
d3 l2d_l2walk_tlb_refill misses in the level-2 walk cache
d4 l2d_s2_tlb lookups in the stage-2 TLB
d5 l2d_s2_tlb_refill misses in the stage-2 TLB
d6 l2d_cache_stash_dropped stash requests that L2 dropped
e1 stall_frontend_cache cycles with no instruction during an instruction cache miss
e2 stall_frontend_tlb cycles with no instruction during a TLB miss
e3 stall_frontend_pderr cycles with no instruction after a pre-decode error
e4 stall_backend_ilock cycles interlocked
e5 stall_backend_ilock_agu cycles waiting for the operands of an address
e6 stall_backend_ilock_fpu cycles interlocked on FP or SIMD
e7 stall_backend_ld cycles held by a load
e8 stall_backend_st cycles held by a store
e9 stall_backend_ld_cache cycles held by a load that missed the cache
ea stall_backend_ld_tlb cycles held by a load that missed the TLB
eb stall_backend_st_stb cycles held by a full store buffer
ec stall_backend_st_tlb cycles held by a store that missed the TLB
""")
