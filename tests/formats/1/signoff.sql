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
INSERT INTO "signoff_actions" VALUES(1,0,1,0,0,1,0,1896048000.0,8.3,1896048900.0,1896048900.0,NULL,1896048000.0,1896048000.0,1896048000.0,1896048000.0,NULL,NULL,1,'act_66386e21964bec4c209c463','default','ticket-1','alice','tag','succeeded','agent',NULL,'050ee186a84e',NULL,NULL,NULL,'[]',NULL,NULL,'144d50e14f1e9598c8ffe957e648a58cfaac9dc1','6d47d6317535200edff8567af1459b491c371892',NULL,NULL,NULL,NULL,NULL,'[]',NULL,NULL,'f33728ece5b018c8bc101b174bb2a501b5dc35a3667e1dcf4f5f75b98a0452e2','44136fa355b3678a','L1','{"seats": [], "confirmer": null, "barred": [], "execute_within": 900.0, "backups": [], "backup_after": null, "widened": false}','Tag an order.',NULL,NULL,NULL,NULL,'signoff-66386e21964bec4c209c463','85a5e290a739babcd280af97d43814ebff6c9020',NULL,NULL,NULL,NULL,'"new"',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "signoff_actions" VALUES(5,0,1,1,0,1,0,1896048000.0,56.9,1896048960.0,1896050700.0,NULL,1896048060.0,1896048060.0,1896048060.0,1896048060.0,NULL,-3056.9,1,'act_66386e21a0e27c2d548d332','default','ticket-1','alice','refund','succeeded','agent',NULL,'70e38cca5899',NULL,NULL,NULL,'[]','refund','key:refund','f209d3b72ff68aa31681f06fc16a8b42098ced27','d4261095bc2712b917ef75e03fe00d7dca4f7c3a',NULL,NULL,NULL,NULL,NULL,'[]',NULL,NULL,'b9eea5da91c4e468eedf0c70843bdb97b1509fcfce229453799c0ac03718bfd4','44136fa355b3678a','L3','{"seats": ["approver", "supervisor"], "confirmer": null, "barred": ["alice"], "execute_within": 900.0, "backups": ["supervisor"], "backup_after": 600.0, "widened": false}','Refund 128.00 CNY on A1',NULL,'128.00','CNY',NULL,'signoff-66386e21a0e27c2d548d332','e2a297d88bc384e666931ea2970e31435cdaf283',NULL,NULL,NULL,NULL,'{"refunded": "128.00"}',NULL,NULL,NULL,'["approver", "supervisor"]',NULL);
INSERT INTO "signoff_actions" VALUES(1,0,1,0,0,0,0,1896048060.0,33.3,1896049860.0,1896050760.0,NULL,NULL,NULL,NULL,1896048060.0,NULL,-2033.3,1,'act_66386e21a7361b028530f92','default','ticket-2','alice','email','rejected','agent',NULL,'7fe784522a87','rejected','{"say": "{by} said: {reason}", "with": {"by": "bob", "reason": "Wrong customer."}}',NULL,'[]',NULL,'same:7fe784522a87:f399273ad45a105efe497d27e0b9cf1f7ec47e40','f399273ad45a105efe497d27e0b9cf1f7ec47e40','f399273ad45a105efe497d27e0b9cf1f7ec47e40',NULL,NULL,NULL,NULL,NULL,'[]',NULL,NULL,'9176caaf4f3578b6e1cee190458a77b9cd68607128174a15535ffffa018c2b9e','44136fa355b3678a','L2','{"seats": ["approver"], "confirmer": "alice", "barred": [], "execute_within": 900.0, "backups": ["supervisor"], "backup_after": 900.0, "widened": false}','Send an email.','body: Hello · to: li@example.com',NULL,NULL,NULL,'signoff-66386e21a7361b028530f92','b32680867e9f947c10896c14b092085779ae58c7',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'["approver"]','alice');
INSERT INTO "signoff_actions" VALUES(5,0,1,0,0,1,0,1896048060.0,33.3,1896048960.0,1896050760.0,NULL,1896048060.0,1896048060.0,1896048060.0,1896048060.0,NULL,-2033.3,1,'act_66386e21a9e9adae46f1106','default','ticket-2','alice','email','succeeded','agent',NULL,'7fe784522a87',NULL,NULL,NULL,'[]',NULL,NULL,'97d2d5aa2e242fc8af17d28a72e8463105dcfbc2','97d2d5aa2e242fc8af17d28a72e8463105dcfbc2',NULL,NULL,NULL,NULL,NULL,'[]',NULL,NULL,'c04fc00ccecfd9825fd06d97203a405a548eb1ce1db08fdf743befeb3116be8d','44136fa355b3678a','L2','{"seats": ["approver"], "confirmer": "alice", "barred": [], "execute_within": 900.0, "backups": ["supervisor"], "backup_after": 900.0, "widened": false}','Send an email.','body: Hello · to: wu@example.com',NULL,NULL,NULL,'signoff-66386e21a9e9adae46f1106','c2dad69782ec1a9239ff89f0f6531b92a86fb205',NULL,NULL,NULL,NULL,'"sent"',NULL,NULL,NULL,'["approver"]','alice');
INSERT INTO "signoff_actions" VALUES(1,0,1,0,0,0,0,1896048060.0,33.3,1896049860.0,1896050760.0,1896048960.0,1896048060.0,NULL,NULL,NULL,NULL,-2033.3,1,'act_66386e21ad4dce8aa6ad031','default','ticket-3','alice','connect','awaiting_approval','agent',NULL,'1156f1310a5f',NULL,NULL,NULL,'[]','waits','key:waits','ebbd2d00bf4ccde06ea36623f2dac96ee39152eb','ebbd2d00bf4ccde06ea36623f2dac96ee39152eb',NULL,NULL,NULL,NULL,NULL,'[]',NULL,NULL,'126c49d83d75df15e0588c8124b7ab795b62c71f3b5970b7ea7e358568e3df20','44136fa355b3678a','L2','{"seats": ["approver"], "confirmer": "alice", "barred": [], "execute_within": 900.0, "backups": ["supervisor"], "backup_after": 900.0, "widened": false}','Connect to a host.','host: db · password: ••••••',NULL,NULL,NULL,'signoff-66386e21ad4dce8aa6ad031','9cfc8e6baadd705dbc1219582656da5f2bcb9733',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'["approver"]','alice');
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
INSERT INTO "signoff_attempts" VALUES(0,1,1896048000.0,1896048000.0,'act_66386e21964bec4c209c463','host:17964','applied',NULL);
INSERT INTO "signoff_attempts" VALUES(0,1,1896048060.0,1896048060.0,'act_66386e21a0e27c2d548d332','host:17964','applied',NULL);
INSERT INTO "signoff_attempts" VALUES(0,1,1896048060.0,1896048060.0,'act_66386e21a9e9adae46f1106','host:17964','applied',NULL);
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
INSERT INTO "signoff_effects" VALUES('85a5e290a739babcd280af97d43814ebff6c9020',NULL,'act_66386e21964bec4c209c463');
INSERT INTO "signoff_effects" VALUES('c2dad69782ec1a9239ff89f0f6531b92a86fb205',NULL,'act_66386e21a9e9adae46f1106');
INSERT INTO "signoff_effects" VALUES('e2a297d88bc384e666931ea2970e31435cdaf283',NULL,'act_66386e21a0e27c2d548d332');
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
INSERT INTO "signoff_events" VALUES(1,1896048000.0,NULL,'default','','person.added','decision','signoff',NULL,NULL,'46823352f1de7dae204ff04ebdb51a0b','{"person": "bob", "roles": ["approver"]}','7603412c031bfd3d1f644b1c8946684da799750f6ad8e5228da36aa2095fddfe','b23f1855cd7b16161c597ee1ff514f3185c438a20eea3fd4b6a6de72ef50c3b7');
INSERT INTO "signoff_events" VALUES(2,1896048000.0,NULL,'default','','person.added','decision','signoff',NULL,NULL,'c1ef61b5b31ed7f697e15c25d416fda2','{"person": "sue", "roles": ["supervisor"]}','0c2bd8fafa9a621eb479751c3beecb29df16ea26f344f72b770508161ec732d4','11410763eaf6fab90a6aaf46758c757c13f1affb51eeebb49bb3c74397962308');
INSERT INTO "signoff_events" VALUES(1,1896048000.0,NULL,'default','ticket-1','action.proposed','intent','agent','act_66386e21964bec4c209c463','f33728ece5b018c8bc101b174bb2a501b5dc35a3667e1dcf4f5f75b98a0452e2','7c27b8f7d31b89d927818c2b46f5dbd7','{"tool": "tag", "actor": "alice", "tier": "L1", "policy_version": "44136fa355b3678a", "reasons": ["The tool is declared as reversible: L1."], "terms": {"seats": [], "confirmer": null, "barred": [], "execute_within": 900.0, "backups": [], "backup_after": null, "widened": false}}','d2b75ba4cbbb9cab8537660d7d139710127b1e352a7c092f01b63b9b478f1d90','0a93622259ab17bd417b182f1a16da30c6f0924765f4c1cbb7ea1396f4855ba5');
INSERT INTO "signoff_events" VALUES(2,1896048000.0,NULL,'default','ticket-1','action.approved','decision','policy','act_66386e21964bec4c209c463','f33728ece5b018c8bc101b174bb2a501b5dc35a3667e1dcf4f5f75b98a0452e2','9161f53a7defffa5ca7eb4bb2da20a3e','{"execute_by": 1896048900.0}','87ebe5b4a41a3cd849c8ffb1ed5bf717569c9b78d8eaa4c7a66c677b20821d37','e2f6b4bc694fdee2d2d9e179876a37256710487e864b08fc630b81ccfc39833b');
INSERT INTO "signoff_events" VALUES(3,1896048000.0,NULL,'default','ticket-1','action.executing','execution','executor:host:17964','act_66386e21964bec4c209c463','f33728ece5b018c8bc101b174bb2a501b5dc35a3667e1dcf4f5f75b98a0452e2','0bf44774967b8d007399ee2e62c5c7a2','{"item": 0, "attempt": 1, "idempotency_key": "signoff-66386e21964bec4c209c463"}','d63269ae677b3217ccde2ab06d047cc039c947d8cbab2cf624645d0d4bbd8232','fafc809f0b64e0d71a6c6f1c100762cab993e697ed3f6a03291f50c84cc50fe0');
INSERT INTO "signoff_events" VALUES(4,1896048000.0,1896048000.0,'default','ticket-1','action.succeeded','outcome','executor:host:17964','act_66386e21964bec4c209c463','f33728ece5b018c8bc101b174bb2a501b5dc35a3667e1dcf4f5f75b98a0452e2','8d4dca3a9b0f3480ba11e623fcbd63e7','{}','74a2f346b15cc3eb425d4ab9e429419bd505ba28651c6466e28c8907da0f3dac','0ee875c77d83ab10a243c1155c643daf8e21062a18e44dbd7a5fb81ffb43bcdb');
INSERT INTO "signoff_events" VALUES(5,1896048000.0,NULL,'default','ticket-1','action.proposed','intent','agent','act_66386e21a0e27c2d548d332','b9eea5da91c4e468eedf0c70843bdb97b1509fcfce229453799c0ac03718bfd4','d36f16780220635f032507b646a925ed','{"tool": "refund", "actor": "alice", "key": "refund", "tier": "L3", "policy_version": "44136fa355b3678a", "reasons": ["It moves 128.00 CNY: L3."], "terms": {"seats": ["approver", "supervisor"], "confirmer": null, "barred": ["alice"], "execute_within": 900.0, "backups": ["supervisor"], "backup_after": 600.0, "widened": false}}','da6f7158fa8e3f6d252a5595070768b09778e7bdc0d58ddfa994a057cd2babc4','bec1b3ecff2d5b9f28749b8d90daed74fa53f2b59874335d3f5016a17c9d687f');
INSERT INTO "signoff_events" VALUES(6,1896048000.0,1896048000.0,'default','ticket-1','action.awaiting_approval','intent','policy','act_66386e21a0e27c2d548d332','b9eea5da91c4e468eedf0c70843bdb97b1509fcfce229453799c0ac03718bfd4','b25a1e1a360ae3e9cb74eb2fdc910759','{"decide_by": 1896049800.0}','e30d0d826255a5ea9285c5550546e6792fc6d7aead5eed0ad9b1f8307c12350d','020eb23018087e88f1e68cb1944ea945887479a1fb7f3199b89639a683ca2ee9');
INSERT INTO "signoff_events" VALUES(7,1896048060.0,NULL,'default','ticket-1','vote.approve','decision','person:bob','act_66386e21a0e27c2d548d332','b9eea5da91c4e468eedf0c70843bdb97b1509fcfce229453799c0ac03718bfd4','baf51992382a117322a191437576bf37','{"subject": "plan", "roles": ["approver"], "channel": "library"}','c9d678064debdf0ce8646b7f09eabd5122e4c2d608238c8dc3320539fecc822c','97515a481788b0c7ea934fc5625adb18bbf36c3d7eebebe6c785036474e6beff');
INSERT INTO "signoff_events" VALUES(8,1896048060.0,NULL,'default','ticket-1','vote.approve','decision','person:sue','act_66386e21a0e27c2d548d332','b9eea5da91c4e468eedf0c70843bdb97b1509fcfce229453799c0ac03718bfd4','b9e5b21518dff4b690dfbb22156fad9b','{"subject": "plan", "roles": ["supervisor"], "channel": "library"}','40e9405d931d196c1d5edf867049f4fc2774638b49d5fdb93e60a7d592c932a1','8ab2ab1b171b51ce27008e0bc643c31540d04a456af1dffbef0f6e8b9542e486');
INSERT INTO "signoff_events" VALUES(9,1896048060.0,1896048060.0,'default','ticket-1','action.approved','decision','person:sue','act_66386e21a0e27c2d548d332','b9eea5da91c4e468eedf0c70843bdb97b1509fcfce229453799c0ac03718bfd4','1823887c66bae70062c43518d07d3517','{"execute_by": 1896048960.0, "seating": ["bob", "sue"], "roles": {"bob": ["approver"], "sue": ["supervisor"]}}','98ac0e9ec45328e53e7b13c32fcce42b5504fe587161ae4e758d6dc19b06cf72','f2edffea0f816f101503172329cb26313ba6e56e7c10f9d96cf150d4aa9109a1');
INSERT INTO "signoff_events" VALUES(10,1896048060.0,NULL,'default','ticket-1','action.executing','execution','executor:host:17964','act_66386e21a0e27c2d548d332','b9eea5da91c4e468eedf0c70843bdb97b1509fcfce229453799c0ac03718bfd4','2016b4b1ae38cb7afca7bd93599eaee2','{"item": 0, "attempt": 1, "idempotency_key": "signoff-66386e21a0e27c2d548d332"}','39300c2dacf9c8c41d8ff92b304c72ad16bf9766c97501fde3822f9a100e3e43','9bc96b400ed6a5f711fabc45e3631260dd56d789fe0c0bd128dc073ec64c934c');
INSERT INTO "signoff_events" VALUES(11,1896048060.0,1896048060.0,'default','ticket-1','action.succeeded','outcome','executor:host:17964','act_66386e21a0e27c2d548d332','b9eea5da91c4e468eedf0c70843bdb97b1509fcfce229453799c0ac03718bfd4','1fd85b45a86b9535c9ab11c476b4d143','{}','81ac20502e7c0401ae827f3cb17e445a516846d016b5d64543469821c15ad64f','755a1f45a044ed5cb36bb964f3195e32e30093d8a61a9ded189f6fb9b203f4ce');
INSERT INTO "signoff_events" VALUES(1,1896048060.0,NULL,'default','ticket-2','action.proposed','intent','agent','act_66386e21a7361b028530f92','9176caaf4f3578b6e1cee190458a77b9cd68607128174a15535ffffa018c2b9e','3221ec18c8b7ee04fae35048e0de6982','{"tool": "email", "actor": "alice", "tier": "L2", "policy_version": "44136fa355b3678a", "reasons": ["The tool is declared as external: L2."], "terms": {"seats": ["approver"], "confirmer": "alice", "barred": [], "execute_within": 900.0, "backups": ["supervisor"], "backup_after": 900.0, "widened": false}}','0cc864a34444539f2c22a907a9247090bcf87f82235f109b02de571890fb1b17','c6982dab8705cbe4c46409de9f9383395f12a0d35bd2aebb3dfa9502ce1c4ea4');
INSERT INTO "signoff_events" VALUES(2,1896048060.0,1896048060.0,'default','ticket-2','action.awaiting_approval','intent','policy','act_66386e21a7361b028530f92','9176caaf4f3578b6e1cee190458a77b9cd68607128174a15535ffffa018c2b9e','40af7d4cb6dc77e56cb75b8677175c2d','{"decide_by": 1896049860.0}','92592dd8391bd059d99236ed71ce8c7e1f1fdd78dae4ae44e406035c7a6992e4','793c91d45ca4cf7108979d2524cce549d56fcffb29503a9c5c346a9228b05d4d');
INSERT INTO "signoff_events" VALUES(3,1896048060.0,NULL,'default','ticket-2','vote.reject','decision','person:bob','act_66386e21a7361b028530f92','9176caaf4f3578b6e1cee190458a77b9cd68607128174a15535ffffa018c2b9e','ba121f9d9e9c7ccbb3217c4587b10b71','{"subject": "plan", "roles": ["approver"], "channel": "library", "reason": "Wrong customer."}','bcb87260a48afa520649b179045e9da2c805ff79cc572378dbf0c5dd9eda2631','c413eaa98e1bebef1a213de8ffa66f8df577fbd928f14754ddd92bc50c8f9453');
INSERT INTO "signoff_events" VALUES(4,1896048060.0,1896048060.0,'default','ticket-2','action.rejected','decision','person:bob','act_66386e21a7361b028530f92','9176caaf4f3578b6e1cee190458a77b9cd68607128174a15535ffffa018c2b9e','576556e34906381e499f09d0284b9f1f','{"code": "rejected", "detail": "bob said: Wrong customer."}','1933095b85e6db7277a2c4ad3ea02ac76abd7eac3eaf581d106503bfe72d9901','cb10ae249ea2bf1a3a94c868e642226d5969e8f9509618273b4d0292ad2fd931');
INSERT INTO "signoff_events" VALUES(5,1896048060.0,NULL,'default','ticket-2','action.proposed','intent','agent','act_66386e21a9e9adae46f1106','c04fc00ccecfd9825fd06d97203a405a548eb1ce1db08fdf743befeb3116be8d','c198a8789404380692564f127ea73e6f','{"tool": "email", "actor": "alice", "tier": "L2", "policy_version": "44136fa355b3678a", "reasons": ["The tool is declared as external: L2."], "terms": {"seats": ["approver"], "confirmer": "alice", "barred": [], "execute_within": 900.0, "backups": ["supervisor"], "backup_after": 900.0, "widened": false}}','d502118aaa7abc08f18edd88394ca22ffe292e44422f729ac09f8f45219c9bc7','973b01606f0cba30fd85d1aabf8a6232dd06f63e951fca4adb325e45d099bb39');
INSERT INTO "signoff_events" VALUES(6,1896048060.0,1896048060.0,'default','ticket-2','action.awaiting_approval','intent','policy','act_66386e21a9e9adae46f1106','c04fc00ccecfd9825fd06d97203a405a548eb1ce1db08fdf743befeb3116be8d','43eae2fcca6a0e697da12a20463271b6','{"decide_by": 1896049860.0}','7cc8020687aba18a971eabe247604acbe17f39c83f21797b67603b036c4f803a','fe426404be63c01da60591c14f02bbdb46aeab4defe56f9c3cb80e2762532615');
INSERT INTO "signoff_events" VALUES(7,1896048060.0,NULL,'default','ticket-2','vote.approve','decision','person:bob','act_66386e21a9e9adae46f1106','c04fc00ccecfd9825fd06d97203a405a548eb1ce1db08fdf743befeb3116be8d','725192f4e2d2dc33e647c44bf243e19f','{"subject": "plan", "roles": ["approver"], "channel": "library"}','e3e859edd1828f9abfebec5ec6b5a3988bdac454da6c1599fd588e1415fedf6d','93130f4f85e560e4c655f2f4e6d8f9b39a4ab47a0c16407d0e1138f59d6cd67b');
INSERT INTO "signoff_events" VALUES(8,1896048060.0,1896048060.0,'default','ticket-2','action.approved','decision','person:bob','act_66386e21a9e9adae46f1106','c04fc00ccecfd9825fd06d97203a405a548eb1ce1db08fdf743befeb3116be8d','d2feb6e5854d7f5cde74b6020ec74b2c','{"execute_by": 1896048960.0, "seating": ["bob"], "roles": {"bob": ["approver"]}}','aa1d238dcccc9580b6c332be36eb80f575f838a47d287d6f4dc0d9faeef458e8','9e59bbd7059f07e25632c272f535c24b1cdc04faaae77c03a7f384dea9808f7f');
INSERT INTO "signoff_events" VALUES(9,1896048060.0,NULL,'default','ticket-2','action.executing','execution','executor:host:17964','act_66386e21a9e9adae46f1106','c04fc00ccecfd9825fd06d97203a405a548eb1ce1db08fdf743befeb3116be8d','07324ca0494ef82a67aa9c3977a3ca57','{"item": 0, "attempt": 1, "idempotency_key": "signoff-66386e21a9e9adae46f1106"}','1eee271a9612d7093da4c45e43476f226d488c573d85a47f13049f912f1063c5','4d0bef9781ae7227621fddd8cf191281524ef725ef3e6ca416532db020a5894a');
INSERT INTO "signoff_events" VALUES(10,1896048060.0,1896048060.0,'default','ticket-2','action.succeeded','outcome','executor:host:17964','act_66386e21a9e9adae46f1106','c04fc00ccecfd9825fd06d97203a405a548eb1ce1db08fdf743befeb3116be8d','93413a9899577c1a970e21e65c48bd7a','{}','21ee541d7627b49f81fcf5b4f0087203171b4bf837115de7fc9f5d59007da170','bb9cc010b6ae0cfe48bde8e165650db4845622b79a0387a5f8954f78d1fb13f6');
INSERT INTO "signoff_events" VALUES(1,1896048060.0,NULL,'default','ticket-3','action.proposed','intent','agent','act_66386e21ad4dce8aa6ad031','126c49d83d75df15e0588c8124b7ab795b62c71f3b5970b7ea7e358568e3df20','a2bace926f988c6ab6d5f7d2874d120f','{"tool": "connect", "actor": "alice", "key": "waits", "tier": "L2", "policy_version": "44136fa355b3678a", "reasons": ["The tool is declared as external: L2."], "terms": {"seats": ["approver"], "confirmer": "alice", "barred": [], "execute_within": 900.0, "backups": ["supervisor"], "backup_after": 900.0, "widened": false}}','2f4e4140929c31993432fc416c2503eea35d6f9e70fb9e0e0b7d80edeb47eb65','428d981ae5ca9ab00e3092f6e8121985e4003c63338c7b8c30a62c56aff35678');
INSERT INTO "signoff_events" VALUES(2,1896048060.0,1896048060.0,'default','ticket-3','action.awaiting_approval','intent','policy','act_66386e21ad4dce8aa6ad031','126c49d83d75df15e0588c8124b7ab795b62c71f3b5970b7ea7e358568e3df20','6b51a324fa21c1b528452494b71cabe7','{"decide_by": 1896049860.0}','1a24b6afea5ffe1c9a4f583983bbbdc4a1630c5c4287b18ae67cb41f4f106b6f','05eb7d450443f5358d34e7f8dfcde710d8b2997ad6998ac189d05f6a3986bf06');
INSERT INTO "signoff_events" VALUES(3,1896048060.0,1896048060.0,'default','ticket-3','question.asked','intent','agent',NULL,NULL,'989a1d80672e06243778bfe032a31fc5','{"question": "qst_66386e21b1f5f1aa9c44df7", "kind": "clarification", "text": "Which day?", "until": 1896134460.0, "options": ["Monday", "Tuesday"], "fills": {}, "candidates": [], "steps": [], "roles_needed": []}','8aa62bec87dff3df4eb80ffdf441a5742b32d3e8340e203dfd6adfea6e69dcac','aadb35d2dc9a4acc8c15f5f75910333b35544cdadc8150d621e16d122ad468a3');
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
INSERT INTO "signoff_plans" VALUES('act_66386e21964bec4c209c463','{"args":{"label":"new","order_id":"A1"},"head":{"action":"act_66386e21964bec4c209c463","actor":"alice","batch":null,"compensation":null,"computed":false,"declared":["reversible"],"dedupes_for":null,"effects":["reversible"],"evidence":{},"format":1,"goal":"Call 李娜 back","idempotency_key":"signoff-66386e21964bec4c209c463","nonce":"4263dfe3673286e9bf15fbaf31db7154","policy_version":"44136fa355b3678a","read_at":"2030-01-31T00:00:00.000000Z","reasons":[{"say":"{why}: {tier}.","with":{"tier":"L1","why":{"say":"The tool is declared as {effects}","with":{"effects":{"say":"reversible","with":{}}}}}}],"reconciler":false,"requires_role":null,"reversible":true,"schema":"80e35050f6e3522817d8d98cda6aec0b","task":"ticket-1","tenant":"default","terms":{"backup_after":null,"backups":[],"barred":[],"confirmer":null,"execute_within":900,"seats":[],"widened":false},"tier":"L1","tool":"tag","tool_version":"050ee186a84e","valid_until":"2030-01-31T00:15:00.000000Z"},"preview":{"summary":"Tag an order.","targets":[]}}',NULL);
INSERT INTO "signoff_plans" VALUES('act_66386e21a0e27c2d548d332','{"args":{"amount":"128.00","order_id":"A1"},"head":{"action":"act_66386e21a0e27c2d548d332","actor":"alice","batch":null,"compensation":null,"computed":true,"declared":["money"],"dedupes_for":null,"effects":["money"],"evidence":{},"format":1,"goal":"Call 李娜 back","idempotency_key":"signoff-66386e21a0e27c2d548d332","nonce":"88ffe3ae4a9a660b90991520ee571089","policy_version":"44136fa355b3678a","read_at":"2030-01-31T00:00:00.000000Z","reasons":[{"say":"{why}: {tier}.","with":{"tier":"L3","why":{"say":"It moves {amount}","with":{"amount":"128.00 CNY"}}}}],"reconciler":false,"requires_role":null,"reversible":false,"schema":"0ee1d699b44289df4db74fb9bdbb739d","task":"ticket-1","tenant":"default","terms":{"backup_after":600,"backups":["supervisor"],"barred":["alice"],"confirmer":null,"execute_within":900,"seats":["approver","supervisor"],"widened":false},"tier":"L3","tool":"refund","tool_version":"70e38cca5899","valid_until":"2030-01-31T00:45:00.000000Z"},"preview":{"amount":{"amount":"128.00","currency":"CNY"},"summary":"Refund 128.00 CNY on A1","targets":[{"id":"A1","type":"order","version":1}]}}',NULL);
INSERT INTO "signoff_plans" VALUES('act_66386e21a7361b028530f92','{"args":{"body":"Hello","to":"li@example.com"},"head":{"action":"act_66386e21a7361b028530f92","actor":"alice","batch":null,"compensation":null,"computed":false,"declared":["external"],"dedupes_for":null,"effects":["external"],"evidence":{},"format":1,"goal":"Call 李娜 back","idempotency_key":"signoff-66386e21a7361b028530f92","nonce":"0a92778dea39f1ffb7a51723642616d7","policy_version":"44136fa355b3678a","read_at":"2030-01-31T00:01:00.000000Z","reasons":[{"say":"{why}: {tier}.","with":{"tier":"L2","why":{"say":"The tool is declared as {effects}","with":{"effects":{"say":"external","with":{}}}}}}],"reconciler":false,"requires_role":null,"reversible":false,"schema":"2734ed591a7df5fecd4fc9a74ea4eef6","task":"ticket-2","tenant":"default","terms":{"backup_after":900,"backups":["supervisor"],"barred":[],"confirmer":"alice","execute_within":900,"seats":["approver"],"widened":false},"tier":"L2","tool":"email","tool_version":"7fe784522a87","valid_until":"2030-01-31T00:46:00.000000Z"},"preview":{"summary":"Send an email.","targets":[]}}',NULL);
INSERT INTO "signoff_plans" VALUES('act_66386e21a9e9adae46f1106','{"args":{"body":"Hello","to":"wu@example.com"},"head":{"action":"act_66386e21a9e9adae46f1106","actor":"alice","batch":null,"compensation":null,"computed":false,"declared":["external"],"dedupes_for":null,"effects":["external"],"evidence":{},"format":1,"goal":"Call 李娜 back","idempotency_key":"signoff-66386e21a9e9adae46f1106","nonce":"8fafbc1134caf315d2db0e6cca422dbc","policy_version":"44136fa355b3678a","read_at":"2030-01-31T00:01:00.000000Z","reasons":[{"say":"{why}: {tier}.","with":{"tier":"L2","why":{"say":"The tool is declared as {effects}","with":{"effects":{"say":"external","with":{}}}}}}],"reconciler":false,"requires_role":null,"reversible":false,"schema":"2734ed591a7df5fecd4fc9a74ea4eef6","task":"ticket-2","tenant":"default","terms":{"backup_after":900,"backups":["supervisor"],"barred":[],"confirmer":"alice","execute_within":900,"seats":["approver"],"widened":false},"tier":"L2","tool":"email","tool_version":"7fe784522a87","valid_until":"2030-01-31T00:46:00.000000Z"},"preview":{"summary":"Send an email.","targets":[]}}',NULL);
INSERT INTO "signoff_plans" VALUES('act_66386e21ad4dce8aa6ad031','{"args":{"host":"db","password":"••••••"},"head":{"action":"act_66386e21ad4dce8aa6ad031","actor":"alice","batch":null,"compensation":null,"computed":false,"declared":["external"],"dedupes_for":null,"effects":["external"],"evidence":{},"format":1,"goal":null,"idempotency_key":"signoff-66386e21ad4dce8aa6ad031","nonce":"fd003a44ad6e4ba7687b92e2b2f5decf","policy_version":"44136fa355b3678a","read_at":"2030-01-31T00:01:00.000000Z","reasons":[{"say":"{why}: {tier}.","with":{"tier":"L2","why":{"say":"The tool is declared as {effects}","with":{"effects":{"say":"external","with":{}}}}}}],"reconciler":false,"requires_role":null,"reversible":false,"schema":"26808301d686f5cb44db6bbdaa5579cc","sealed":"4f3aa9bf32f6d622432e3ad1c819fa33481ee3f3cb1543d114524332fa910325","secrets":[["password"]],"task":"ticket-3","tenant":"default","terms":{"backup_after":900,"backups":["supervisor"],"barred":[],"confirmer":"alice","execute_within":900,"seats":["approver"],"widened":false},"tier":"L2","tool":"connect","tool_version":"1156f1310a5f","valid_until":"2030-01-31T00:46:00.000000Z"},"preview":{"summary":"Connect to a host.","targets":[]}}','2OTpfSCdOnvn5j3a5k0mZqNoeOKpVR46U0XFgzr7QPWzyweh/NFRwbKxmQkWr1AVJ/5QJxUHBLqQZVSeNQka/W1tl5S8qEIrRRzTIPhRfwOvlVpbSnMIkrU=');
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
INSERT INTO "signoff_questions" VALUES(1896048060.0,1896134460.0,NULL,'qst_66386e21b1f5f1aa9c44df7','default','ticket-3','clarification','open','Which day?','agent','alice','{"options": ["Monday", "Tuesday"], "form": null, "fills": {}, "category": null, "evidence": null, "candidates": [], "steps": [], "roles_needed": []}',NULL,NULL,NULL,'day','key:day','52518ab1443c5a146f7600855fffb2ac9e2d376b',NULL,NULL,NULL,NULL);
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
INSERT INTO "signoff_tasks" VALUES(2,0,NULL,0,0,1896048000.0,NULL,NULL,1,0,'default','','','11410763eaf6fab90a6aaf46758c757c13f1affb51eeebb49bb3c74397962308',NULL,NULL,NULL,'agent',NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "signoff_tasks" VALUES(11,0,NULL,0,0,1896048000.0,NULL,NULL,1,0,'default','ticket-1','alice','755a1f45a044ed5cb36bb964f3195e32e30093d8a61a9ded189f6fb9b203f4ce',NULL,'Call 李娜 back',NULL,'agent',NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "signoff_tasks" VALUES(10,0,NULL,0,0,1896048060.0,NULL,NULL,1,0,'default','ticket-2','alice','bb9cc010b6ae0cfe48bde8e165650db4845622b79a0387a5f8954f78d1fb13f6',NULL,'Call 李娜 back',NULL,'agent',NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "signoff_tasks" VALUES(3,0,NULL,0,0,1896048060.0,NULL,NULL,1,0,'default','ticket-3','alice','aadb35d2dc9a4acc8c15f5f75910333b35544cdadc8150d621e16d122ad468a3',NULL,NULL,NULL,'agent',NULL,NULL,NULL,NULL,NULL,NULL,NULL);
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
INSERT INTO "signoff_votes" VALUES(1896048060.0,1,'act_66386e21a0e27c2d548d332','plan','bob','b9eea5da91c4e468eedf0c70843bdb97b1509fcfce229453799c0ac03718bfd4','["approver"]','library',NULL,NULL);
INSERT INTO "signoff_votes" VALUES(1896048060.0,1,'act_66386e21a0e27c2d548d332','plan','sue','b9eea5da91c4e468eedf0c70843bdb97b1509fcfce229453799c0ac03718bfd4','["supervisor"]','library',NULL,NULL);
INSERT INTO "signoff_votes" VALUES(1896048060.0,0,'act_66386e21a7361b028530f92','plan','bob','9176caaf4f3578b6e1cee190458a77b9cd68607128174a15535ffffa018c2b9e','["approver"]','library','Wrong customer.',NULL);
INSERT INTO "signoff_votes" VALUES(1896048060.0,1,'act_66386e21a9e9adae46f1106','plan','bob','c04fc00ccecfd9825fd06d97203a405a548eb1ce1db08fdf743befeb3116be8d','["approver"]','library',NULL,NULL);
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
