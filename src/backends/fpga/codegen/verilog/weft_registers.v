// The design's AXI4-Lite port, of 32 bits.
//
//   0x00         Reads the number of the request, with bit 31 set while the sequencer waits for the host.
//                Write 1 to have it go on, or 2 to reset the design.
//   0x08 + 8 n   The sequencer's register n, low word first. Use it only while the sequencer waits.
//
// Any other write, or one of fewer than four bytes, changes nothing and is answered with SLVERR.
module weft_registers #(
    parameter FIELD = 8,
    parameter integer REGISTERS = 1
) (
    input  wire             clock,
    input  wire             reset,

    input  wire [23:0]      awaddr,
    input  wire             awvalid,
    output reg              awready,
    input  wire [31:0]      wdata,
    input  wire [3:0]       wstrb,
    input  wire             wvalid,
    output wire             wready,
    output reg  [1:0]       bresp,
    output reg              bvalid,
    input  wire             bready,
    input  wire [23:0]      araddr,
    input  wire             arvalid,
    output wire             arready,
    output reg  [31:0]      rdata,
    output wire [1:0]       rresp,
    output reg              rvalid,
    input  wire             rready,

    input  wire             is_waiting,
    input  wire [FIELD-1:0] request,
    output wire             resumes,
    output reg              aborts,
    output reg  [FIELD-1:0] read_at,
    input  wire [63:0]      read,
    output wire [1:0]       writes,  // To each half.
    output reg  [FIELD-1:0] written_at
);
  localparam [1:0] OKAY = 2'b00, SLVERR = 2'b10;

  reg       is_control, is_register, is_high, reads_status, reads_high;
  reg [2:1] was_asked;
  wire      is_whole = awready && wstrb == 4'hf;
  wire      unused = &{1'b0, awaddr[1:0], araddr[1:0], wdata};

  assign wready  = awready;
  assign arready = was_asked == 0 && !rvalid;
  assign rresp   = OKAY;
  assign resumes = is_whole && is_control && wdata[0];
  assign writes  = is_whole && is_register && is_waiting ? {is_high, !is_high} : 2'b00;

  always @(posedge clock) begin
    // An address is there for a cycle before it is accepted.
    is_control <= awaddr[23:2] == 0;
    is_register <= awaddr[23:3] != 0 && awaddr[23:3] <= REGISTERS[20:0];
    {written_at, is_high} <= {awaddr[3+:FIELD] - 1'b1, awaddr[2]};
    awready <= awvalid && wvalid && !awready && !bvalid;
    bvalid <= awready || (bvalid && !bready);
    if (awready) bresp <= (is_whole && is_control) || writes != 0 ? OKAY : SLVERR;
    aborts <= reset || (is_whole && is_control && wdata[1]);

    if (arready) {read_at, reads_high, reads_status} <= {araddr[3+:FIELD] - 1'b1, araddr[2], araddr[23:3] == 0};
    was_asked <= {was_asked[1], arready && arvalid};
    rvalid <= was_asked[2] || (rvalid && !rready);
    if (was_asked[2]) rdata <= reads_status ? {is_waiting, {31 - FIELD{1'b0}}, request} : read[32*reads_high+:32];

    if (reset) {awready, bvalid, rvalid, was_asked} <= 0;
  end
endmodule
