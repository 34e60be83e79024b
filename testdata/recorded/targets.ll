; RUN: llc -mtriple=aarch64 < %s | FileCheck %s --check-prefixes=T0
; RUN: llc -mtriple=arm64-apple-ios < %s | FileCheck %s --check-prefixes=T1
; RUN: llc -mtriple=armv7-linux-gnueabi < %s | FileCheck %s --check-prefixes=T2
; RUN: llc -mtriple=armv7-apple-darwin < %s | FileCheck %s --check-prefixes=T3
; RUN: llc -mtriple=armv7-apple-ios < %s | FileCheck %s --check-prefixes=T4
; RUN: llc -mtriple=thumbv7-apple-darwin < %s | FileCheck %s --check-prefixes=T5
; RUN: llc -mtriple=thumb-macho < %s | FileCheck %s --check-prefixes=T6
; RUN: llc -mtriple=avr < %s | FileCheck %s --check-prefixes=T7
; RUN: llc -mtriple=bpf < %s | FileCheck %s --check-prefixes=T8
; RUN: llc -mtriple=hexagon < %s | FileCheck %s --check-prefixes=T9
; RUN: llc -mtriple=lanai < %s | FileCheck %s --check-prefixes=T10
; RUN: llc -mtriple=loongarch64 < %s | FileCheck %s --check-prefixes=T11
; RUN: llc -mtriple=m68k < %s | FileCheck %s --check-prefixes=T12
; RUN: llc -mtriple=mips < %s | FileCheck %s --check-prefixes=T13
; RUN: llc -mtriple=msp430 < %s | FileCheck %s --check-prefixes=T14
; RUN: llc -mtriple=nvptx64 < %s | FileCheck %s --check-prefixes=T15
; RUN: llc -mtriple=powerpc64le < %s | FileCheck %s --check-prefixes=T16
; RUN: llc -mtriple=powerpc64-ibm-aix < %s | FileCheck %s --check-prefixes=T17
; RUN: llc -mtriple=riscv32 < %s | FileCheck %s --check-prefixes=T18
; RUN: llc -mtriple=s390x < %s | FileCheck %s --check-prefixes=T19
; RUN: llc -mtriple=sparc < %s | FileCheck %s --check-prefixes=T20
; RUN: llc -mtriple=ve < %s | FileCheck %s --check-prefixes=T21
; RUN: llc -mtriple=wasm32 < %s | FileCheck %s --check-prefixes=T22
; RUN: llc -mtriple=xtensa < %s | FileCheck %s --check-prefixes=T23
define i32 @mix(i32 %a) {
  %r = xor i32 %a, 21
  ret i32 %r
}
