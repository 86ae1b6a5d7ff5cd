BEGIN TRANSACTION;
CREATE TABLE signoff_actions (
	first_seq BIGINT NOT NULL, 
	epoch BIGINT NOT NULL, 
	revision BIGINT NOT NULL, 
	targets BIGINT NOT NULL, 
	item BIGINT NOT NULL, 
	attempt BIGINT NOT NULL, 
	checks BIGINT NOT NULL, 
	created_at DOUBLE NOT NULL, 
	risk DOUBLE NOT NULL, 
	expires_at DOUBLE, 
	valid_until DOUBLE, 
	due_at DOUBLE, 
	counted_at DOUBLE, 
	approved_at DOUBLE, 
	consumed_at DOUBLE, 
	ended_at DOUBLE, 
	erased_at DOUBLE, 
	inbox_rank DOUBLE, 
	vouched BOOLEAN NOT NULL, 
	id TEXT NOT NULL, 
	tenant TEXT NOT NULL, 
	task_id TEXT NOT NULL, 
	actor TEXT NOT NULL, 
	tool TEXT NOT NULL, 
	state TEXT NOT NULL, 
	origin TEXT NOT NULL, 
	agent TEXT, 
	tool_version TEXT, 
	code TEXT, 
	detail TEXT, 
	note TEXT, 
	warnings TEXT NOT NULL, 
	call_key TEXT, 
	live_key TEXT, 
	input_hash TEXT, 
	args_hash TEXT, 
	tool_call_id TEXT, 
	trace_id TEXT, 
	link TEXT, 
	previous_id TEXT, 
	next_id TEXT, 
	editors TEXT NOT NULL, 
	purpose TEXT, 
	amends_id TEXT, 
	plan_hash TEXT, 
	policy_version TEXT, 
	tier TEXT, 
	terms_json TEXT, 
	summary TEXT, 
	gist TEXT, 
	amount TEXT, 
	currency TEXT, 
	batch TEXT, 
	idempotency_key TEXT, 
	effect_key TEXT, 
	twin_seen TEXT, 
	waiver TEXT, 
	question_id TEXT, 
	operation_id TEXT, 
	result TEXT, 
	attention TEXT, 
	hosted TEXT, 
	traceparent TEXT, 
	audience TEXT, 
	confirmer TEXT, 
	PRIMARY KEY (id)
);
INSERT INTO "signoff_actions" VALUES(1,0,1,0,0,1,0,1896048000.0,8.3,1896048900.0,1896048900.0,NULL,1896048000.0,1896048000.0,1896048000.0,1896048000.0,NULL,NULL,1,'act_6638719112ee5f21c952d75','default','ticket-1','alice','tag','succeeded','agent',NULL,'050ee186a84e',NULL,NULL,NULL,'[]',NULL,NULL,'144d50e14f1e9598c8ffe957e648a58cfaac9dc1','6d47d6317535200edff8567af1459b491c371892',NULL,NULL,NULL,NULL,NULL,'[]',NULL,NULL,'0e102b6db8511ed22482caf731df4b6d66021a1c238aa9802eacb25e77dd797a','44136fa355b3678a','L1','{"seats": [], "confirmer": null, "barred": [], "execute_within": 900.0, "backups": [], "backup_after": null, "widened": false}','Tag an order.',NULL,NULL,NULL,NULL,'signoff-6638719112ee5f21c952d75','85a5e290a739babcd280af97d43814ebff6c9020',NULL,NULL,NULL,NULL,'"new"',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "signoff_actions" VALUES(5,0,1,1,0,1,0,1896048000.0,56.9,1896048960.0,1896050700.0,NULL,1896048060.0,1896048060.0,1896048060.0,1896048060.0,NULL,-3056.9,1,'act_6638719142f07d368f2072d','default','ticket-1','alice','refund','succeeded','agent',NULL,'70e38cca5899',NULL,NULL,NULL,'[]','refund','key:refund','f209d3b72ff68aa31681f06fc16a8b42098ced27','d4261095bc2712b917ef75e03fe00d7dca4f7c3a',NULL,NULL,NULL,NULL,NULL,'[]',NULL,NULL,'561825948d43cff1d9adf3c8a26d35e71a017c1ef3b36bc51cca92b25dd31162','44136fa355b3678a','L3','{"seats": ["approver", "supervisor"], "confirmer": null, "barred": ["alice"], "execute_within": 900.0, "backups": ["supervisor"], "backup_after": 600.0, "widened": false}','Refund 128.00 CNY on A1',NULL,'128.00','CNY',NULL,'signoff-6638719142f07d368f2072d','e2a297d88bc384e666931ea2970e31435cdaf283',NULL,NULL,NULL,NULL,'{"refunded": "128.00"}',NULL,NULL,NULL,'["approver", "supervisor"]',NULL);
INSERT INTO "signoff_actions" VALUES(1,0,1,0,0,0,0,1896048060.0,33.3,1896049860.0,1896050760.0,NULL,NULL,NULL,NULL,1896048060.0,NULL,-2033.3,1,'act_6638719159e77e1b1bd77d0','default','ticket-2','alice','email','rejected','agent',NULL,'7fe784522a87','rejected','{"say": "{by} said: {reason}", "with": {"by": "bob", "reason": "Wrong customer."}}',NULL,'[]',NULL,'same:7fe784522a87:f399273ad45a105efe497d27e0b9cf1f7ec47e40','f399273ad45a105efe497d27e0b9cf1f7ec47e40','f399273ad45a105efe497d27e0b9cf1f7ec47e40',NULL,NULL,NULL,NULL,NULL,'[]',NULL,NULL,'df201b33600cbf7047295b58c1e2bb1a3f2795380bae83890ac733218e01aa5b','44136fa355b3678a','L2','{"seats": ["approver"], "confirmer": "alice", "barred": [], "execute_within": 900.0, "backups": ["supervisor"], "backup_after": 900.0, "widened": false}','Send an email.','body: Hello · to: li@example.com',NULL,NULL,NULL,'signoff-6638719159e77e1b1bd77d0','b32680867e9f947c10896c14b092085779ae58c7',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'["approver"]','alice');
INSERT INTO "signoff_actions" VALUES(5,0,1,0,0,1,0,1896048060.0,33.3,1896048960.0,1896050760.0,NULL,1896048060.0,1896048060.0,1896048060.0,1896048060.0,NULL,-2033.3,1,'act_6638719191f9b60ab89f03b','default','ticket-2','alice','email','succeeded','agent',NULL,'7fe784522a87',NULL,NULL,NULL,'[]',NULL,NULL,'97d2d5aa2e242fc8af17d28a72e8463105dcfbc2','97d2d5aa2e242fc8af17d28a72e8463105dcfbc2',NULL,NULL,NULL,NULL,NULL,'[]',NULL,NULL,'8e9d937f2f9694c210f8dc37ee58a8621217f7851473009bb027e18fbeaa43a7','44136fa355b3678a','L2','{"seats": ["approver"], "confirmer": "alice", "barred": [], "execute_within": 900.0, "backups": ["supervisor"], "backup_after": 900.0, "widened": false}','Send an email.','body: Hello · to: wu@example.com',NULL,NULL,NULL,'signoff-6638719191f9b60ab89f03b','c2dad69782ec1a9239ff89f0f6531b92a86fb205',NULL,NULL,NULL,NULL,'"sent"',NULL,NULL,NULL,'["approver"]','alice');
INSERT INTO "signoff_actions" VALUES(1,0,1,0,0,0,0,1896048060.0,33.3,1896049860.0,1896050760.0,1896048960.0,1896048060.0,NULL,NULL,NULL,NULL,-2033.3,1,'act_663871919c341d9e55fe699','default','ticket-3','alice','connect','awaiting_approval','agent',NULL,'1156f1310a5f',NULL,NULL,NULL,'[]','waits','key:waits','ebbd2d00bf4ccde06ea36623f2dac96ee39152eb','ebbd2d00bf4ccde06ea36623f2dac96ee39152eb',NULL,NULL,NULL,NULL,NULL,'[]',NULL,NULL,'54a67ff47ca77b951ea8ae06f781802f26e47de507323d6bf751fd76a2bc6c75','44136fa355b3678a','L2','{"seats": ["approver"], "confirmer": "alice", "barred": [], "execute_within": 900.0, "backups": ["supervisor"], "backup_after": 900.0, "widened": false}','Connect to a host.','host: db · password: ••••••',NULL,NULL,NULL,'signoff-663871919c341d9e55fe699','9cfc8e6baadd705dbc1219582656da5f2bcb9733',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'["approver"]','alice');
CREATE TABLE signoff_attempts (
	item BIGINT NOT NULL, 
	number BIGINT NOT NULL, 
	started_at DOUBLE NOT NULL, 
	ended_at DOUBLE, 
	action_id TEXT NOT NULL, 
	executor TEXT NOT NULL, 
	outcome TEXT, 
	detail TEXT, 
	PRIMARY KEY (action_id, item, number)
)
 WITHOUT ROWID

;
INSERT INTO "signoff_attempts" VALUES(0,1,1896048000.0,1896048000.0,'act_6638719112ee5f21c952d75','host:28366','applied',NULL);
INSERT INTO "signoff_attempts" VALUES(0,1,1896048060.0,1896048060.0,'act_6638719142f07d368f2072d','host:28366','applied',NULL);
INSERT INTO "signoff_attempts" VALUES(0,1,1896048060.0,1896048060.0,'act_6638719191f9b60ab89f03b','host:28366','applied',NULL);
CREATE TABLE signoff_channels (
	created_at DOUBLE NOT NULL, 
	sent_at DOUBLE, 
	disabled BOOLEAN NOT NULL, 
	id TEXT NOT NULL, 
	tenant TEXT NOT NULL, 
	name TEXT NOT NULL, 
	kind TEXT NOT NULL, 
	sealed TEXT NOT NULL, 
	routing TEXT NOT NULL, 
	problem TEXT, 
	PRIMARY KEY (id)
);
CREATE TABLE signoff_contacts (
	channel_id TEXT NOT NULL, 
	person TEXT NOT NULL, 
	address TEXT NOT NULL, 
	PRIMARY KEY (channel_id, person)
);
CREATE TABLE signoff_deliveries (
	seq BIGINT NOT NULL, 
	failures BIGINT NOT NULL, 
	due_at DOUBLE, 
	sent_at DOUBLE, 
	urgent BOOLEAN NOT NULL, 
	id TEXT NOT NULL, 
	channel_id TEXT NOT NULL, 
	tenant TEXT NOT NULL, 
	task_id TEXT NOT NULL, 
	topic TEXT NOT NULL, 
	people TEXT NOT NULL, 
	person TEXT, 
	action_id TEXT, 
	problem TEXT, 
	copy TEXT, 
	PRIMARY KEY (id)
);
CREATE TABLE signoff_effects (
	"key" TEXT NOT NULL, 
	holder TEXT, 
	applied TEXT, 
	PRIMARY KEY ("key")
)
 WITHOUT ROWID

;
INSERT INTO "signoff_effects" VALUES('85a5e290a739babcd280af97d43814ebff6c9020',NULL,'act_6638719112ee5f21c952d75');
INSERT INTO "signoff_effects" VALUES('c2dad69782ec1a9239ff89f0f6531b92a86fb205',NULL,'act_6638719191f9b60ab89f03b');
INSERT INTO "signoff_effects" VALUES('e2a297d88bc384e666931ea2970e31435cdaf283',NULL,'act_6638719142f07d368f2072d');
CREATE TABLE signoff_events (
	seq BIGINT NOT NULL, 
	at DOUBLE NOT NULL, 
	notice_at DOUBLE, 
	tenant TEXT NOT NULL, 
	task_id TEXT NOT NULL, 
	kind TEXT NOT NULL, 
	layer TEXT NOT NULL, 
	who TEXT NOT NULL, 
	action_id TEXT, 
	plan_hash TEXT, 
	salt TEXT, 
	payload TEXT, 
	commitment TEXT NOT NULL, 
	link TEXT NOT NULL, 
	PRIMARY KEY (tenant, task_id, seq)
);
INSERT INTO "signoff_events" VALUES(1,1896048000.0,NULL,'default','','person.added','decision','signoff',NULL,NULL,'ef4189ac61a7ea5ccfbd3f699d38b081','{"person": "bob", "roles": ["approver"]}','6e893821591473110e5820de91502e870a7e6c33f0a3533d465cb377802643db','d34a465475814cad610bdf6373b05bb4cd25882f75357d897d4db08ce327757f');
INSERT INTO "signoff_events" VALUES(2,1896048000.0,NULL,'default','','person.added','decision','signoff',NULL,NULL,'6f8e2481b320d61b99db4c565eaf8f27','{"person": "sue", "roles": ["supervisor"]}','a9d89875b4b1e9426397a81bcf30b588abe64b67016e594d09add6e4aca6a5a4','fd48081caadefc224f356acc6e3b3cf215d9a97dc9e3c17d2bf4630c4e637678');
INSERT INTO "signoff_events" VALUES(1,1896048000.0,NULL,'default','ticket-1','action.proposed','intent','agent','act_6638719112ee5f21c952d75','0e102b6db8511ed22482caf731df4b6d66021a1c238aa9802eacb25e77dd797a','f1bf078b45d104690a599ed4819afd5d','{"tool": "tag", "actor": "alice", "tier": "L1", "policy_version": "44136fa355b3678a", "reasons": ["The tool is declared as reversible: L1."], "terms": {"seats": [], "confirmer": null, "barred": [], "execute_within": 900.0, "backups": [], "backup_after": null, "widened": false}}','d2658f1d58535e21cd29f2c87701973cc61912b8fc95a0b9a7cf3f6c4621cb50','cddc651ce7e7ce99072e1451d00d34e11f2c72a1dacdf496512ae1c7b8282953');
INSERT INTO "signoff_events" VALUES(2,1896048000.0,NULL,'default','ticket-1','action.approved','decision','policy','act_6638719112ee5f21c952d75','0e102b6db8511ed22482caf731df4b6d66021a1c238aa9802eacb25e77dd797a','b216ed9b36994a49cdb67beb24978333','{"execute_by": 1896048900.0}','769cd6d74d1c50b732a5761f79469c3d7aa32a690da44ec823bf47e769785464','7d0d438f125d826dc6cbd2073e5b3de388a1cd67b33ed82734cfd7fc3ce7cbb6');
INSERT INTO "signoff_events" VALUES(3,1896048000.0,NULL,'default','ticket-1','action.executing','execution','executor:host:28366','act_6638719112ee5f21c952d75','0e102b6db8511ed22482caf731df4b6d66021a1c238aa9802eacb25e77dd797a','2090421eea216e87a9111f54f81e4f8c','{"item": 0, "attempt": 1, "idempotency_key": "signoff-6638719112ee5f21c952d75"}','d3ac783dbe1aa33636f9dcfae32b064b81e954214b6feda0c149d6191f6b35cc','0927ae078582ce9c0ad0b73c9824c8bca637b9906b55b72e587eab5f23aed79a');
INSERT INTO "signoff_events" VALUES(4,1896048000.0,1896048000.0,'default','ticket-1','action.succeeded','outcome','executor:host:28366','act_6638719112ee5f21c952d75','0e102b6db8511ed22482caf731df4b6d66021a1c238aa9802eacb25e77dd797a','4d45ac548c3e58103876aba6416df9bd','{}','4b4cd2781149bf759f4a643aace9e4570f29627838f0f49de6309489399dd590','18732278f3116c3eacec195caa7be11ba6fa15e032c7378310726251d76867c5');
INSERT INTO "signoff_events" VALUES(5,1896048000.0,NULL,'default','ticket-1','action.proposed','intent','agent','act_6638719142f07d368f2072d','561825948d43cff1d9adf3c8a26d35e71a017c1ef3b36bc51cca92b25dd31162','198208762c5ef346eead917f7c52cc67','{"tool": "refund", "actor": "alice", "key": "refund", "tier": "L3", "policy_version": "44136fa355b3678a", "reasons": ["It moves 128.00 CNY: L3."], "terms": {"seats": ["approver", "supervisor"], "confirmer": null, "barred": ["alice"], "execute_within": 900.0, "backups": ["supervisor"], "backup_after": 600.0, "widened": false}}','ffccf1c8e808e400be0312547438ff75cd00e368fae32513068c3a77daae35f6','456960afb54642f57bdff1068309e6eb2ac060110e122b22df9070ff7e1ad05b');
INSERT INTO "signoff_events" VALUES(6,1896048000.0,1896048000.0,'default','ticket-1','action.awaiting_approval','intent','policy','act_6638719142f07d368f2072d','561825948d43cff1d9adf3c8a26d35e71a017c1ef3b36bc51cca92b25dd31162','a5a75113124c7c54ab43927b8db1cb81','{"decide_by": 1896049800.0}','ff95b09e43c70b86b59df1fab222d2e50f9e34128360d17367fed0a41d6508dc','e999848753e483e3d3a98954fe6bec9c1d211bb564dc41681b07570e7cba6e1b');
INSERT INTO "signoff_events" VALUES(7,1896048060.0,NULL,'default','ticket-1','vote.approve','decision','person:bob','act_6638719142f07d368f2072d','561825948d43cff1d9adf3c8a26d35e71a017c1ef3b36bc51cca92b25dd31162','530fdc96b99be6a0784862e3af4f52cb','{"subject": "plan", "roles": ["approver"], "channel": "library"}','bce88ba513c46460b0fcdef3a9218c2a40d7e5e2bd547eeff670aca954fec8f1','5648fe711e385cb38a623e482735fd8c0b19ebca6b892d544ecae7fb8cef89df');
INSERT INTO "signoff_events" VALUES(8,1896048060.0,NULL,'default','ticket-1','vote.approve','decision','person:sue','act_6638719142f07d368f2072d','561825948d43cff1d9adf3c8a26d35e71a017c1ef3b36bc51cca92b25dd31162','547e91416aba3b01383f759181e7eddd','{"subject": "plan", "roles": ["supervisor"], "channel": "library"}','52bf851bfc49cff650dd3d8e238595182e744824dc2fb9a051ac12dd1f790495','4664ebcb5358eee7aa3b3d5e7262f35307482d17ecc1ec60aa4aa882a1449f37');
INSERT INTO "signoff_events" VALUES(9,1896048060.0,1896048060.0,'default','ticket-1','action.approved','decision','person:sue','act_6638719142f07d368f2072d','561825948d43cff1d9adf3c8a26d35e71a017c1ef3b36bc51cca92b25dd31162','be7f669aa8335b96a3fbdc806463d25f','{"execute_by": 1896048960.0, "seating": ["bob", "sue"], "roles": {"bob": ["approver"], "sue": ["supervisor"]}}','1ba3001516c6ec1d75ecec9b9a7e00146633759479a1bcfbf12ab968bbba78d8','770e1bd8e5cdc74accb156426821e2c2c2651e68f4dd5b878f83973d02715c78');
INSERT INTO "signoff_events" VALUES(10,1896048060.0,NULL,'default','ticket-1','action.executing','execution','executor:host:28366','act_6638719142f07d368f2072d','561825948d43cff1d9adf3c8a26d35e71a017c1ef3b36bc51cca92b25dd31162','9f837c7fa82ff761eea2c19f026e0628','{"item": 0, "attempt": 1, "idempotency_key": "signoff-6638719142f07d368f2072d"}','534cff31bf5c766f34705ae9c58e3e889ee19110e85899be8204f442a17f7497','8c1a380226fba47baf675af0c807edf3b30ff2acae2987bb07ed2d36a2dbff31');
INSERT INTO "signoff_events" VALUES(11,1896048060.0,1896048060.0,'default','ticket-1','action.succeeded','outcome','executor:host:28366','act_6638719142f07d368f2072d','561825948d43cff1d9adf3c8a26d35e71a017c1ef3b36bc51cca92b25dd31162','a105578e0b8d7d899fdae6c239842dd6','{}','5f2c33803e6900a70f07354f29a0c02e67c40af3ecad4fdc6e9139031fe0b7d1','8d94cd04f9277b56f7a7e30d4b7b50478258026376d0fa72b350d07fc96cda5d');
INSERT INTO "signoff_events" VALUES(1,1896048060.0,NULL,'default','ticket-2','action.proposed','intent','agent','act_6638719159e77e1b1bd77d0','df201b33600cbf7047295b58c1e2bb1a3f2795380bae83890ac733218e01aa5b','322e16d991e3aa18c7bc8947f7c2b624','{"tool": "email", "actor": "alice", "tier": "L2", "policy_version": "44136fa355b3678a", "reasons": ["The tool is declared as external: L2."], "terms": {"seats": ["approver"], "confirmer": "alice", "barred": [], "execute_within": 900.0, "backups": ["supervisor"], "backup_after": 900.0, "widened": false}}','78a7de516db632ba59744c19fb3218ae2b012cce1f0bf5b6d29ab733de98eabb','22ab51f0e55395f3256adc87dc79880690ec3720a3e875ac3c38be6e9d434784');
INSERT INTO "signoff_events" VALUES(2,1896048060.0,1896048060.0,'default','ticket-2','action.awaiting_approval','intent','policy','act_6638719159e77e1b1bd77d0','df201b33600cbf7047295b58c1e2bb1a3f2795380bae83890ac733218e01aa5b','eafddfd8e6df9221666b37e4d551b1d6','{"decide_by": 1896049860.0}','f97ff7a8bf0859ccb992b7196af12ab26f1bcf4873766bbda2bd5b2b8a3c8031','7337b0a5e46ffe38812ca0df6b48a8faf5c55089f2efe3f917db7eeb4d52d752');
INSERT INTO "signoff_events" VALUES(3,1896048060.0,NULL,'default','ticket-2','vote.reject','decision','person:bob','act_6638719159e77e1b1bd77d0','df201b33600cbf7047295b58c1e2bb1a3f2795380bae83890ac733218e01aa5b','d9f70bd6e25de19067b92ab75dc0c7c7','{"subject": "plan", "roles": ["approver"], "channel": "library", "reason": "Wrong customer."}','8846f9b2d6c05442bf3292d0266ccb3b3805dbe1cdd170cae16ae4300eb8ade9','e3e39ce7d45c4b56205e6b6f836ace74b9e701c26b71df2d8f387dd9f52c7afa');
INSERT INTO "signoff_events" VALUES(4,1896048060.0,1896048060.0,'default','ticket-2','action.rejected','decision','person:bob','act_6638719159e77e1b1bd77d0','df201b33600cbf7047295b58c1e2bb1a3f2795380bae83890ac733218e01aa5b','296640405bf4c5221448f7dcaeb5b775','{"code": "rejected", "detail": "bob said: Wrong customer."}','ef9870a242f806daa7107d2536ebcf2e31f65cf50049baab707d79fbc02eb472','9ebc4d6581bcc9528a416a0fdab82d0df09047da1b517260b4214c47c2d451ae');
INSERT INTO "signoff_events" VALUES(5,1896048060.0,NULL,'default','ticket-2','action.proposed','intent','agent','act_6638719191f9b60ab89f03b','8e9d937f2f9694c210f8dc37ee58a8621217f7851473009bb027e18fbeaa43a7','0a94e93c7b6957fcad5a62580e943ce7','{"tool": "email", "actor": "alice", "tier": "L2", "policy_version": "44136fa355b3678a", "reasons": ["The tool is declared as external: L2."], "terms": {"seats": ["approver"], "confirmer": "alice", "barred": [], "execute_within": 900.0, "backups": ["supervisor"], "backup_after": 900.0, "widened": false}}','bd95628708dfb9c088071d547a39479ddf4fe28257305189a3740d6d3e9bf33a','b5de7a794ec2574f4387d821f58b4236aa1f27f5cc760bffb81b0e7b8d164669');
INSERT INTO "signoff_events" VALUES(6,1896048060.0,1896048060.0,'default','ticket-2','action.awaiting_approval','intent','policy','act_6638719191f9b60ab89f03b','8e9d937f2f9694c210f8dc37ee58a8621217f7851473009bb027e18fbeaa43a7','0e18a8bfdec83c35ee6501131f364575','{"decide_by": 1896049860.0}','4e0fe509d8b84ee237f8668f2552bed9ab860602805096f5d00c93684503212b','130e0328798001ec7031fd745696050f98037b1f4ec82d2b9361f6a017b14fe7');
INSERT INTO "signoff_events" VALUES(7,1896048060.0,NULL,'default','ticket-2','vote.approve','decision','person:bob','act_6638719191f9b60ab89f03b','8e9d937f2f9694c210f8dc37ee58a8621217f7851473009bb027e18fbeaa43a7','ce811c0522ec71dc8ecfe8be3088bba8','{"subject": "plan", "roles": ["approver"], "channel": "library"}','32bfc0ae9eb0a2625691274d0530fc64571b7befc219c3c1d8c382d0d4a1abb0','2fdf0368b63ba093dc954e5ce41a75c95fe812cf2c877bf7324f19a7b462a63e');
INSERT INTO "signoff_events" VALUES(8,1896048060.0,1896048060.0,'default','ticket-2','action.approved','decision','person:bob','act_6638719191f9b60ab89f03b','8e9d937f2f9694c210f8dc37ee58a8621217f7851473009bb027e18fbeaa43a7','982d84bb3ae7227e60971d3ebe41b424','{"execute_by": 1896048960.0, "seating": ["bob"], "roles": {"bob": ["approver"]}}','1db6ef31befd818a9d58e47056c9e62644c6d0cfe02e86fb4a88db390ca8d0ea','bafa192734f134a8a85bd0a739196b15296cc32e879af2dc1b254667250ca139');
INSERT INTO "signoff_events" VALUES(9,1896048060.0,NULL,'default','ticket-2','action.executing','execution','executor:host:28366','act_6638719191f9b60ab89f03b','8e9d937f2f9694c210f8dc37ee58a8621217f7851473009bb027e18fbeaa43a7','789a52f906df6fdab2f6c937c74f3375','{"item": 0, "attempt": 1, "idempotency_key": "signoff-6638719191f9b60ab89f03b"}','11c05e63f7012469dc869007fa4e09ed715441237e9c8db66580cf8d82094564','33f9d4a68f3e69d521948053dc02d342ee869400d4cdd61e104f466254e2072d');
INSERT INTO "signoff_events" VALUES(10,1896048060.0,1896048060.0,'default','ticket-2','action.succeeded','outcome','executor:host:28366','act_6638719191f9b60ab89f03b','8e9d937f2f9694c210f8dc37ee58a8621217f7851473009bb027e18fbeaa43a7','d97c3170230501a17222d660daacc20c','{}','1c1844dbf9c845f5d6941e9040bea72b5b6cfb2647ff578db899a09a403f6cea','d0a328840d502dbf020719435e0f1bf7f4ba825654a8f4abc168ab9ee1b4e274');
INSERT INTO "signoff_events" VALUES(1,1896048060.0,NULL,'default','ticket-3','action.proposed','intent','agent','act_663871919c341d9e55fe699','54a67ff47ca77b951ea8ae06f781802f26e47de507323d6bf751fd76a2bc6c75','01a05e2e172381bd207e29a6d7553f06','{"tool": "connect", "actor": "alice", "key": "waits", "tier": "L2", "policy_version": "44136fa355b3678a", "reasons": ["The tool is declared as external: L2."], "terms": {"seats": ["approver"], "confirmer": "alice", "barred": [], "execute_within": 900.0, "backups": ["supervisor"], "backup_after": 900.0, "widened": false}}','9238fc4e7d5372f10a6c10cf96b5cfb3d60c4182ca4318a6f82d4434bb538186','06f30b7bcdb86550727e699ec9429037ff329727bb6f07e8d7b73f7c0be507c2');
INSERT INTO "signoff_events" VALUES(2,1896048060.0,1896048060.0,'default','ticket-3','action.awaiting_approval','intent','policy','act_663871919c341d9e55fe699','54a67ff47ca77b951ea8ae06f781802f26e47de507323d6bf751fd76a2bc6c75','619c8e1c55537c459ed507335db9b3e9','{"decide_by": 1896049860.0}','2b68f243a20ccfa318abadf3fcbaaf522e412cce9c75825c8829c7deb324ebc1','4c3e51b1929719778ce3c0d3510518a438312ace420729f50ce5b9e96f9979dc');
INSERT INTO "signoff_events" VALUES(3,1896048060.0,1896048060.0,'default','ticket-3','question.asked','intent','agent',NULL,NULL,'775ce5a24fa1cd770763b4e543612ca8','{"question": "qst_66387191b0df653dfb92371", "kind": "clarification", "text": "Which day?", "until": 1896134460.0, "options": ["Monday", "Tuesday"], "fills": {}, "candidates": [], "steps": [], "roles_needed": []}','4819d8ef8d908d4d13272ea11ddd818f780c264ad5e2bc2180c873289bb74710','a8b216c5a7794b0a46421485803ec3397caa7b58698857651379c921a7ef5452');
CREATE TABLE signoff_grants (
	epoch BIGINT NOT NULL, 
	uses BIGINT NOT NULL, 
	used BIGINT NOT NULL, 
	created_at DOUBLE NOT NULL, 
	expires_at DOUBLE NOT NULL, 
	revoked_at DOUBLE, 
	id TEXT NOT NULL, 
	tenant TEXT NOT NULL, 
	task_id TEXT NOT NULL, 
	tool TEXT NOT NULL, 
	condition TEXT NOT NULL, 
	person TEXT NOT NULL, 
	PRIMARY KEY (id)
);
CREATE TABLE signoff_items (
	item BIGINT NOT NULL, 
	action_id TEXT NOT NULL, 
	state TEXT NOT NULL, 
	detail TEXT, 
	result TEXT, 
	operation_id TEXT, 
	versions TEXT, 
	PRIMARY KEY (action_id, item)
);
CREATE TABLE signoff_logins (
	failures BIGINT NOT NULL, 
	locked_until DOUBLE, 
	tenant TEXT NOT NULL, 
	person TEXT NOT NULL, 
	password TEXT, 
	identity TEXT, 
	PRIMARY KEY (tenant, person)
);
CREATE TABLE signoff_people (
	away_until DOUBLE, 
	disabled BOOLEAN NOT NULL, 
	tenant TEXT NOT NULL, 
	id TEXT NOT NULL, 
	roles_json TEXT NOT NULL, 
	delegate TEXT, 
	covers TEXT, 
	on_call TEXT, 
	PRIMARY KEY (tenant, id)
);
INSERT INTO "signoff_people" VALUES(NULL,0,'default','bob','["approver"]',NULL,NULL,NULL);
INSERT INTO "signoff_people" VALUES(NULL,0,'default','sue','["supervisor"]',NULL,NULL,NULL);
CREATE TABLE signoff_plans (
	action_id TEXT NOT NULL, 
	envelope TEXT NOT NULL, 
	sealed TEXT, 
	PRIMARY KEY (action_id)
);
INSERT INTO "signoff_plans" VALUES('act_6638719112ee5f21c952d75','{"args":{"label":"new","order_id":"A1"},"head":{"action":"act_6638719112ee5f21c952d75","actor":"alice","batch":null,"compensation":null,"computed":false,"declared":["reversible"],"dedupes_for":null,"effects":["reversible"],"evidence":{},"format":1,"goal":"Call 李娜 back","idempotency_key":"signoff-6638719112ee5f21c952d75","nonce":"b7eb423b02a8c32cf40fcfd46eec7d9b","policy_version":"44136fa355b3678a","read_at":"2030-01-31T00:00:00.000000Z","reasons":[{"say":"{why}: {tier}.","with":{"tier":"L1","why":{"say":"The tool is declared as {effects}","with":{"effects":{"say":"reversible","with":{}}}}}}],"reconciler":false,"requires_role":null,"reversible":true,"schema":"80e35050f6e3522817d8d98cda6aec0b","task":"ticket-1","tenant":"default","terms":{"backup_after":null,"backups":[],"barred":[],"confirmer":null,"execute_within":900,"seats":[],"widened":false},"tier":"L1","tool":"tag","tool_version":"050ee186a84e","valid_until":"2030-01-31T00:15:00.000000Z"},"preview":{"summary":"Tag an order.","targets":[]}}',NULL);
INSERT INTO "signoff_plans" VALUES('act_6638719142f07d368f2072d','{"args":{"amount":"128.00","order_id":"A1"},"head":{"action":"act_6638719142f07d368f2072d","actor":"alice","batch":null,"compensation":null,"computed":true,"declared":["money"],"dedupes_for":null,"effects":["money"],"evidence":{},"format":1,"goal":"Call 李娜 back","idempotency_key":"signoff-6638719142f07d368f2072d","nonce":"e2d380c68f9c54021daa1f73c9c46d7c","policy_version":"44136fa355b3678a","read_at":"2030-01-31T00:00:00.000000Z","reasons":[{"say":"{why}: {tier}.","with":{"tier":"L3","why":{"say":"It moves {amount}","with":{"amount":"128.00 CNY"}}}}],"reconciler":false,"requires_role":null,"reversible":false,"schema":"0ee1d699b44289df4db74fb9bdbb739d","task":"ticket-1","tenant":"default","terms":{"backup_after":600,"backups":["supervisor"],"barred":["alice"],"confirmer":null,"execute_within":900,"seats":["approver","supervisor"],"widened":false},"tier":"L3","tool":"refund","tool_version":"70e38cca5899","valid_until":"2030-01-31T00:45:00.000000Z"},"preview":{"amount":{"amount":"128.00","currency":"CNY"},"summary":"Refund 128.00 CNY on A1","targets":[{"id":"A1","type":"order","version":1}]}}',NULL);
INSERT INTO "signoff_plans" VALUES('act_6638719159e77e1b1bd77d0','{"args":{"body":"Hello","to":"li@example.com"},"head":{"action":"act_6638719159e77e1b1bd77d0","actor":"alice","batch":null,"compensation":null,"computed":false,"declared":["external"],"dedupes_for":null,"effects":["external"],"evidence":{},"format":1,"goal":"Call 李娜 back","idempotency_key":"signoff-6638719159e77e1b1bd77d0","nonce":"5262adfa1b5c23b5519d0cf4fcba87d7","policy_version":"44136fa355b3678a","read_at":"2030-01-31T00:01:00.000000Z","reasons":[{"say":"{why}: {tier}.","with":{"tier":"L2","why":{"say":"The tool is declared as {effects}","with":{"effects":{"say":"external","with":{}}}}}}],"reconciler":false,"requires_role":null,"reversible":false,"schema":"2734ed591a7df5fecd4fc9a74ea4eef6","task":"ticket-2","tenant":"default","terms":{"backup_after":900,"backups":["supervisor"],"barred":[],"confirmer":"alice","execute_within":900,"seats":["approver"],"widened":false},"tier":"L2","tool":"email","tool_version":"7fe784522a87","valid_until":"2030-01-31T00:46:00.000000Z"},"preview":{"summary":"Send an email.","targets":[]}}',NULL);
INSERT INTO "signoff_plans" VALUES('act_6638719191f9b60ab89f03b','{"args":{"body":"Hello","to":"wu@example.com"},"head":{"action":"act_6638719191f9b60ab89f03b","actor":"alice","batch":null,"compensation":null,"computed":false,"declared":["external"],"dedupes_for":null,"effects":["external"],"evidence":{},"format":1,"goal":"Call 李娜 back","idempotency_key":"signoff-6638719191f9b60ab89f03b","nonce":"9d8dc59fa127b88a7b4b923760949156","policy_version":"44136fa355b3678a","read_at":"2030-01-31T00:01:00.000000Z","reasons":[{"say":"{why}: {tier}.","with":{"tier":"L2","why":{"say":"The tool is declared as {effects}","with":{"effects":{"say":"external","with":{}}}}}}],"reconciler":false,"requires_role":null,"reversible":false,"schema":"2734ed591a7df5fecd4fc9a74ea4eef6","task":"ticket-2","tenant":"default","terms":{"backup_after":900,"backups":["supervisor"],"barred":[],"confirmer":"alice","execute_within":900,"seats":["approver"],"widened":false},"tier":"L2","tool":"email","tool_version":"7fe784522a87","valid_until":"2030-01-31T00:46:00.000000Z"},"preview":{"summary":"Send an email.","targets":[]}}',NULL);
INSERT INTO "signoff_plans" VALUES('act_663871919c341d9e55fe699','{"args":{"host":"db","password":"••••••"},"head":{"action":"act_663871919c341d9e55fe699","actor":"alice","batch":null,"compensation":null,"computed":false,"declared":["external"],"dedupes_for":null,"effects":["external"],"evidence":{},"format":1,"goal":null,"idempotency_key":"signoff-663871919c341d9e55fe699","nonce":"236e81886d70343463aab2441ad9107b","policy_version":"44136fa355b3678a","read_at":"2030-01-31T00:01:00.000000Z","reasons":[{"say":"{why}: {tier}.","with":{"tier":"L2","why":{"say":"The tool is declared as {effects}","with":{"effects":{"say":"external","with":{}}}}}}],"reconciler":false,"requires_role":null,"reversible":false,"schema":"26808301d686f5cb44db6bbdaa5579cc","sealed":"e8ae398e52b4c74fe0b1b4b89d6e6d164b9613e9abe8340a3dc8082ee372552f","secrets":[["password"]],"task":"ticket-3","tenant":"default","terms":{"backup_after":900,"backups":["supervisor"],"barred":[],"confirmer":"alice","execute_within":900,"seats":["approver"],"widened":false},"tier":"L2","tool":"connect","tool_version":"1156f1310a5f","valid_until":"2030-01-31T00:46:00.000000Z"},"preview":{"summary":"Connect to a host.","targets":[]}}','Sugdb/DrKOldFsiquSh1HU/q38XOBxgOuA8S69NrLna34FX7qBftZER2l0QTeBqTtbtpXnVDMD9qfg0pmdhgU4ZRyNyWYo2ojGMqgXc2rDkR69S+u5Zf6os=');
CREATE TABLE signoff_policies (
	version TEXT NOT NULL, 
	body TEXT NOT NULL, 
	PRIMARY KEY (version)
);
CREATE TABLE signoff_questions (
	created_at DOUBLE NOT NULL, 
	expires_at DOUBLE NOT NULL, 
	ended_at DOUBLE, 
	id TEXT NOT NULL, 
	tenant TEXT NOT NULL, 
	task_id TEXT NOT NULL, 
	kind TEXT NOT NULL, 
	state TEXT NOT NULL, 
	text TEXT NOT NULL, 
	asked_by TEXT NOT NULL, 
	actor TEXT NOT NULL, 
	body TEXT NOT NULL, 
	to_role TEXT, 
	sealed TEXT, 
	action_id TEXT, 
	call_key TEXT, 
	live_key TEXT, 
	input_hash TEXT, 
	code TEXT, 
	answer TEXT, 
	answered_by TEXT, 
	adopted_id TEXT, 
	PRIMARY KEY (id)
);
INSERT INTO "signoff_questions" VALUES(1896048060.0,1896134460.0,NULL,'qst_66387191b0df653dfb92371','default','ticket-3','clarification','open','Which day?','agent','alice','{"options": ["Monday", "Tuesday"], "form": null, "fills": {}, "category": null, "evidence": null, "candidates": [], "steps": [], "roles_needed": []}',NULL,NULL,NULL,'day','key:day','52518ab1443c5a146f7600855fffb2ac9e2d376b',NULL,NULL,NULL,NULL);
CREATE TABLE signoff_requests (
	tenant TEXT NOT NULL, 
	task_id TEXT NOT NULL, 
	id TEXT NOT NULL, 
	subject_id TEXT NOT NULL, 
	input_hash TEXT, 
	PRIMARY KEY (tenant, task_id, id)
);
CREATE TABLE signoff_reviews (
	at DOUBLE NOT NULL, 
	reviewed_at DOUBLE, 
	action_id TEXT NOT NULL, 
	tenant TEXT NOT NULL, 
	person TEXT NOT NULL, 
	reason TEXT NOT NULL, 
	reviewers TEXT NOT NULL, 
	reviewed_by TEXT, 
	finding TEXT, 
	PRIMARY KEY (action_id)
);
CREATE TABLE signoff_schemas (
	digest TEXT NOT NULL, 
	body TEXT NOT NULL, 
	PRIMARY KEY (digest)
);
INSERT INTO "signoff_schemas" VALUES('80e35050f6e3522817d8d98cda6aec0b','{"additionalProperties": false, "properties": {"order_id": {"title": "Order Id", "type": "string"}, "label": {"default": "new", "title": "Label", "type": "string"}}, "required": ["order_id"], "type": "object"}');
INSERT INTO "signoff_schemas" VALUES('0ee1d699b44289df4db74fb9bdbb739d','{"additionalProperties": false, "properties": {"order_id": {"title": "Order Id", "type": "string"}, "amount": {"anyOf": [{"type": "number"}, {"type": "string"}], "title": "Amount"}}, "required": ["order_id", "amount"], "type": "object"}');
INSERT INTO "signoff_schemas" VALUES('2734ed591a7df5fecd4fc9a74ea4eef6','{"additionalProperties": false, "properties": {"to": {"title": "To", "type": "string"}, "body": {"title": "Body", "type": "string"}}, "required": ["to", "body"], "type": "object"}');
INSERT INTO "signoff_schemas" VALUES('26808301d686f5cb44db6bbdaa5579cc','{"additionalProperties": false, "properties": {"host": {"title": "Host", "type": "string"}, "password": {"title": "Password", "type": "string", "writeOnly": true}}, "required": ["host", "password"], "type": "object"}');
CREATE TABLE signoff_settings (
	name TEXT NOT NULL, 
	value TEXT NOT NULL, 
	PRIMARY KEY (name)
);
INSERT INTO "signoff_settings" VALUES('key','09c677e7b860558bc7bf9c3827662b52');
CREATE TABLE signoff_sightings (
	at DOUBLE NOT NULL, 
	action_id TEXT NOT NULL, 
	person TEXT NOT NULL, 
	PRIMARY KEY (action_id, person)
);
CREATE TABLE signoff_tasks (
	chain_length BIGINT NOT NULL, 
	epoch BIGINT NOT NULL, 
	taken_at_seq BIGINT, 
	rejections BIGINT NOT NULL, 
	resume_failures BIGINT NOT NULL, 
	created_at DOUBLE NOT NULL, 
	lease_until DOUBLE, 
	resume_at DOUBLE, 
	vouched BOOLEAN NOT NULL, 
	woken BOOLEAN NOT NULL, 
	tenant TEXT NOT NULL, 
	id TEXT NOT NULL, 
	actor TEXT NOT NULL, 
	chain_head TEXT NOT NULL, 
	agent TEXT, 
	goal TEXT, 
	parent_id TEXT, 
	control TEXT NOT NULL, 
	holder TEXT, 
	lease_id TEXT, 
	brief TEXT, 
	cause TEXT, 
	checkpoint TEXT, 
	resume TEXT, 
	resumer TEXT, 
	PRIMARY KEY (tenant, id)
);
INSERT INTO "signoff_tasks" VALUES(2,0,NULL,0,0,1896048000.0,NULL,NULL,1,0,'default','','','fd48081caadefc224f356acc6e3b3cf215d9a97dc9e3c17d2bf4630c4e637678',NULL,NULL,NULL,'agent',NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "signoff_tasks" VALUES(11,0,NULL,0,0,1896048000.0,NULL,NULL,1,0,'default','ticket-1','alice','8d94cd04f9277b56f7a7e30d4b7b50478258026376d0fa72b350d07fc96cda5d',NULL,'Call 李娜 back',NULL,'agent',NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "signoff_tasks" VALUES(10,0,NULL,0,0,1896048060.0,NULL,NULL,1,0,'default','ticket-2','alice','d0a328840d502dbf020719435e0f1bf7f4ba825654a8f4abc168ab9ee1b4e274',NULL,'Call 李娜 back',NULL,'agent',NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "signoff_tasks" VALUES(3,0,NULL,0,0,1896048060.0,NULL,NULL,1,0,'default','ticket-3','alice','a8b216c5a7794b0a46421485803ec3397caa7b58698857651379c921a7ef5452',NULL,NULL,NULL,'agent',NULL,NULL,NULL,NULL,NULL,NULL,NULL);
CREATE TABLE signoff_tokens (
	created_at DOUBLE NOT NULL, 
	expires_at DOUBLE, 
	revoked_at DOUBLE, 
	id TEXT NOT NULL, 
	digest TEXT NOT NULL, 
	tenant TEXT NOT NULL, 
	kind TEXT NOT NULL, 
	name TEXT NOT NULL, 
	scope TEXT NOT NULL, 
	created_by TEXT NOT NULL, 
	PRIMARY KEY (id)
);
CREATE TABLE signoff_version (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT signoff_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "signoff_version" VALUES('0001');
CREATE TABLE signoff_votes (
	at DOUBLE NOT NULL, 
	approve BOOLEAN NOT NULL, 
	action_id TEXT NOT NULL, 
	subject TEXT NOT NULL, 
	person TEXT NOT NULL, 
	plan_hash TEXT NOT NULL, 
	roles TEXT NOT NULL, 
	channel TEXT NOT NULL, 
	reason TEXT, 
	stands_for TEXT, 
	PRIMARY KEY (action_id, subject, person)
)
 WITHOUT ROWID

;
INSERT INTO "signoff_votes" VALUES(1896048060.0,1,'act_6638719142f07d368f2072d','plan','bob','561825948d43cff1d9adf3c8a26d35e71a017c1ef3b36bc51cca92b25dd31162','["approver"]','library',NULL,NULL);
INSERT INTO "signoff_votes" VALUES(1896048060.0,1,'act_6638719142f07d368f2072d','plan','sue','561825948d43cff1d9adf3c8a26d35e71a017c1ef3b36bc51cca92b25dd31162','["supervisor"]','library',NULL,NULL);
INSERT INTO "signoff_votes" VALUES(1896048060.0,0,'act_6638719159e77e1b1bd77d0','plan','bob','df201b33600cbf7047295b58c1e2bb1a3f2795380bae83890ac733218e01aa5b','["approver"]','library','Wrong customer.',NULL);
INSERT INTO "signoff_votes" VALUES(1896048060.0,1,'act_6638719191f9b60ab89f03b','plan','bob','8e9d937f2f9694c210f8dc37ee58a8621217f7851473009bb027e18fbeaa43a7','["approver"]','library',NULL,NULL);
CREATE INDEX signoff_tasks_children ON signoff_tasks (tenant, parent_id) WHERE parent_id IS NOT NULL;
CREATE INDEX signoff_tasks_held ON signoff_tasks (tenant, id) WHERE control IN ('draining', 'human', 'paused');
CREATE INDEX signoff_tasks_leases ON signoff_tasks (lease_until) WHERE lease_until IS NOT NULL;
CREATE INDEX signoff_tasks_recent ON signoff_tasks (tenant, created_at, id) WHERE id != '';
CREATE INDEX signoff_tasks_resumes ON signoff_tasks (resume_at) WHERE resume_at IS NOT NULL;
CREATE INDEX signoff_actions_attention ON signoff_actions (tenant, id) WHERE attention IS NOT NULL;
CREATE INDEX signoff_actions_counted ON signoff_actions (tenant, tool, counted_at) WHERE counted_at IS NOT NULL;
CREATE INDEX signoff_actions_due ON signoff_actions (due_at) WHERE due_at IS NOT NULL;
CREATE INDEX signoff_actions_history ON signoff_actions (tenant, id) WHERE first_seq > 0;
CREATE UNIQUE INDEX signoff_actions_key ON signoff_actions (tenant, task_id, live_key) WHERE live_key IS NOT NULL;
CREATE INDEX signoff_actions_open ON signoff_actions (tenant, task_id) WHERE ended_at IS NULL;
CREATE INDEX signoff_actions_ready ON signoff_actions (id) WHERE state IN ('planning', 'approved');
CREATE INDEX signoff_actions_task ON signoff_actions (task_id, tenant, id);
CREATE INDEX signoff_actions_twins ON signoff_actions (effect_key, id) WHERE effect_key IS NOT NULL;
CREATE INDEX signoff_actions_waiting ON signoff_actions (tenant, audience, inbox_rank, expires_at, id) WHERE state = 'awaiting_approval';
CREATE INDEX signoff_actions_own ON signoff_actions (tenant, confirmer, inbox_rank, expires_at, id) WHERE state = 'awaiting_approval' AND confirmer IS NOT NULL;
CREATE INDEX signoff_actions_operation_id ON signoff_actions (operation_id) WHERE operation_id IS NOT NULL;
CREATE INDEX signoff_actions_trace_id ON signoff_actions (trace_id) WHERE trace_id IS NOT NULL;
CREATE INDEX signoff_actions_tool_call_id ON signoff_actions (tool_call_id) WHERE tool_call_id IS NOT NULL;
CREATE INDEX signoff_items_operation_id ON signoff_items (operation_id) WHERE operation_id IS NOT NULL;
CREATE INDEX signoff_events_feed ON signoff_events (tenant, at, task_id, seq) WHERE seq > 0;
CREATE INDEX signoff_events_outbox ON signoff_events (notice_at) WHERE notice_at IS NOT NULL;
CREATE UNIQUE INDEX signoff_questions_key ON signoff_questions (tenant, task_id, live_key) WHERE live_key IS NOT NULL;
CREATE INDEX signoff_questions_open ON signoff_questions (expires_at) WHERE ended_at IS NULL;
CREATE INDEX signoff_questions_task ON signoff_questions (tenant, task_id, id);
CREATE INDEX signoff_questions_role ON signoff_questions (tenant, to_role, expires_at, id) WHERE ended_at IS NULL AND to_role IS NOT NULL;
CREATE INDEX signoff_questions_actor ON signoff_questions (tenant, actor, expires_at, id) WHERE ended_at IS NULL AND to_role IS NULL;
CREATE INDEX signoff_grants_task ON signoff_grants (tenant, task_id);
CREATE UNIQUE INDEX signoff_tokens_digest ON signoff_tokens (digest);
CREATE INDEX signoff_tokens_holder ON signoff_tokens (tenant, name);
CREATE UNIQUE INDEX signoff_logins_identity ON signoff_logins (identity) WHERE identity IS NOT NULL;
CREATE INDEX signoff_reviews_open ON signoff_reviews (tenant, at) WHERE reviewed_at IS NULL;
CREATE UNIQUE INDEX signoff_channels_name ON signoff_channels (tenant, name);
CREATE INDEX signoff_contacts_address ON signoff_contacts (channel_id, address);
CREATE INDEX signoff_deliveries_copies ON signoff_deliveries (action_id) WHERE copy IS NOT NULL;
CREATE INDEX signoff_deliveries_due ON signoff_deliveries (channel_id, due_at) WHERE due_at IS NOT NULL;
CREATE INDEX signoff_deliveries_sent ON signoff_deliveries (channel_id, sent_at) WHERE sent_at IS NOT NULL;
COMMIT;
