; RUN: llc -mtriple=riscv64 < %s | FileCheck %s --check-prefixes=ASM
; RUN: llc -mtriple=riscv64 -stop-after=finalize-isel < %s | FileCheck %s --check-prefixes=MIR
define i32 @mix(i32 %a) {
  %r = xor i32 %a, 21
  ret i32 %r
}
