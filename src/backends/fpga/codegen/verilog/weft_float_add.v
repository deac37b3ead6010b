// a + b or a - b, in 7 cycles.
module weft_float_add #(
    parameter E = 8,
    parameter M = 23,
    parameter [0:0] SUBTRACTS = 0
) (
    input  wire         clock,
    input  wire         enable,
    input  wire [E+M:0] a,
    input  wire [E+M:0] b,
    output wire [E+M:0] y
);
  localparam WIDTH = M + 5;  // A carry, the significand, and three bits below it.

  // Cycle 1: the one of larger magnitude first.
  wire [E+M:0] term = {b[E+M] != SUBTRACTS, b[E+M-1:0]};
  reg  [E+M:0] larger, smaller;
  always @(posedge clock) if (enable) {larger, smaller} <= a[E+M-1:0] < b[E+M-1:0] ? {term, a} : {a, term};

  wire         larger_sign, larger_infinite, larger_nan, smaller_sign, smaller_infinite, smaller_nan;
  wire [E+2:0] larger_exponent, smaller_exponent;
  wire [M:0]   larger_significand, smaller_significand;
  weft_unpack #(.E(E), .M(M)) unpack_larger (
      .number(larger), .sign(larger_sign), .exponent(larger_exponent), .significand(larger_significand),
      .is_infinite(larger_infinite), .is_nan(larger_nan));
  weft_unpack #(.E(E), .M(M)) unpack_smaller (
      .number(smaller), .sign(smaller_sign), .exponent(smaller_exponent), .significand(smaller_significand),
      .is_infinite(smaller_infinite), .is_nan(smaller_nan));

  wire [WIDTH-1:0] lowered;
  weft_shift_down #(.WIDTH(WIDTH), .X(E + 3)) align (
      .in({1'b0, smaller_significand, 3'd0}), .places(larger_exponent - smaller_exponent), .out(lowered));

  // Cycle 2 aligns, and cycle 3 adds.
  wire             differ = larger_sign != smaller_sign;
  wire             cancel = differ && larger[E+M-1:0] == smaller[E+M-1:0];
  reg  [WIDTH-1:0] first, second, sum;
  reg              subtracts;
  always @(posedge clock) begin
    if (enable) begin
      first <= {1'b0, larger_significand, 3'd0};
      second <= lowered;
      subtracts <= differ;
      sum <= subtracts ? first - second : first + second;
    end
  end

  wire         sign, is_infinite, is_nan;
  wire [E+2:0] exponent;
  weft_delay #(.WIDTH(E + 6), .DEPTH(2)) beside (
      .clock(clock), .enable(enable),
      .in({larger_sign && !cancel, larger_exponent + 1'b1, larger_infinite,
           larger_nan || smaller_nan || (smaller_infinite && differ)}),
      .out({sign, exponent, is_infinite, is_nan}));

  weft_pack #(.E(E), .M(M), .WIDTH(WIDTH)) pack (
      .clock(clock), .enable(enable), .sign(sign), .exponent(exponent), .magnitude(sum), .is_infinite(is_infinite),
      .is_nan(is_nan), .y(y));
endmodule
