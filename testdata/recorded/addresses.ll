; RUN: opt -passes=loop-distribute -debug-only=loop-distribute -disable-output < %s 2>&1 | FileCheck %s
define i32 @mix(i32 %a) {
  %r = xor i32 %a, 21
  ret i32 %r
}
