// Reads from the memory into a stream.
module weft_fetch #(
    parameter WIDTH = 32,
    parameter BITS = 8
) (
    input  wire             clock,
    input  wire             reset,
    input  wire             wants,
    input  wire [BITS-1:0]  address,
    output wire             takes,  // That address is read in this cycle.
    output wire [BITS-1:0]  read_address,
    input  wire [WIDTH-1:0] read_value,
    output wire [WIDTH-1:0] out,
    output wire             out_valid,
    input  wire             out_ready,
    output wire             is_empty
);
  wire       has_room;
  reg  [3:1] was_taken;
  assign takes = wants && has_room;
  assign read_address = wants ? address : 0;
  always @(posedge clock) was_taken <= reset ? 3'd0 : {was_taken[2:1], takes};

  weft_skid #(.WIDTH(WIDTH), .BITS(4)) skid (
      .clock(clock), .reset(reset), .has_room(has_room), .enters(takes), .leaves(was_taken[3]), .is_kept(1'b1),
      .in(read_value), .out(out), .out_valid(out_valid), .out_ready(out_ready), .is_empty(is_empty));
endmodule
