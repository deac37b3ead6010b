// Whether a and b stand in one of the chosen relations, in 2 cycles. The zeros are equal, and a NaN is unordered.
module weft_float_compare #(
    parameter E = 8,
    parameter M = 23,
    parameter [3:0] RELATIONS = 4'b1000  // Less, equal, greater, unordered.
) (
    input  wire         clock,
    input  wire [E+M:0] a,
    input  wire [E+M:0] b,
    output reg          y
);
  localparam [E+M-1:0] INFINITY = {{E{1'b1}}, {M{1'b0}}};

  wire [E+M-1:0] a_size = a[E+M-1:0];
  wire [E+M-1:0] b_size = b[E+M-1:0];
  reg            is_unordered, is_equal, is_smaller, is_negative, signs_differ;
  wire           is_less = signs_differ ? is_negative : is_smaller != is_negative;

  always @(posedge clock) begin
    is_unordered <= a_size > INFINITY || b_size > INFINITY;
    is_equal <= a == b || (a_size == 0 && b_size == 0);
    is_smaller <= a_size < b_size;
    {is_negative, signs_differ} <= {a[E+M], a[E+M] != b[E+M]};
    y <= is_unordered ? RELATIONS[0] : is_equal ? RELATIONS[2] : is_less ? RELATIONS[3] : RELATIONS[1];
  end
endmodule
