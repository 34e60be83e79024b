; RUN: llc -mtriple=riscv64 -asm-show-inst < %s | FileCheck %s
define i32 @mix(i32 %a) {
  %r = xor i32 %a, 21
  ret i32 %r
}
define i32 @again(i32 %a) {
  %r = xor i32 %a, 21
  ret i32 %r
}
