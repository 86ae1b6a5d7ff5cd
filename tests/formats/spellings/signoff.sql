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
INSERT INTO "signoff_actions" VALUES(1,0,1,1,0,1,0,1896048000.0,56.9,1896048900.0,1896050700.0,NULL,1896048000.0,1896048000.0,1896048000.0,1896048000.0,NULL,-3056.9,1,'act_663cb5554aedc7024de101d','default','done','Alice','refund','succeeded','agent',NULL,'70e38cca5899',NULL,NULL,NULL,'[]',NULL,NULL,'f209d3b72ff68aa31681f06fc16a8b42098ced27','d4261095bc2712b917ef75e03fe00d7dca4f7c3a',NULL,NULL,NULL,NULL,NULL,'[]',NULL,NULL,'9e5388ed4097fdffe071a8f224f8c3fe3fabcab1566f5addf383af9003b8ef67','44136fa355b3678a','L3','{"seats": ["approver", "supervisor"], "confirmer": null, "barred": ["Alice"], "execute_within": 900.0, "backups": ["supervisor"], "backup_after": 600.0, "widened": false}','Refund 128.00 CNY on A1',NULL,'128.00','CNY',NULL,'signoff-663cb5554aedc7024de101d','e2a297d88bc384e666931ea2970e31435cdaf283',NULL,NULL,NULL,NULL,'{"refunded": "128.00"}',NULL,NULL,NULL,'["approver", "supervisor"]',NULL);
INSERT INTO "signoff_actions" VALUES(8,0,1,1,0,1,0,1896048000.0,42.4,1896048900.0,1896050700.0,NULL,1896048000.0,1896048000.0,1896048000.0,1896048000.0,NULL,-3042.4,1,'act_663cb555651c9d32148aa52','default','done','Alice','refund','succeeded','agent',NULL,'70e38cca5899',NULL,NULL,NULL,'[]',NULL,NULL,'a3df88490ec4bd1e045a10d276e719149b74bee5','a3df88490ec4bd1e045a10d276e719149b74bee5',NULL,NULL,NULL,NULL,NULL,'[]',NULL,NULL,'2c0ff8397b7003acf75ea9f52897d47fc400fa293a7fb26c6dc8f5d0b4b5b215','44136fa355b3678a','L3','{"seats": ["approver", "supervisor"], "confirmer": null, "barred": ["Alice"], "execute_within": 900.0, "backups": ["supervisor"], "backup_after": 600.0, "widened": false}','Refund 1 CNY on A1',NULL,'1','CNY',NULL,'signoff-663cb555651c9d32148aa52','e13a9a39d4723ee5c6dcae65da79e0251df5d02a',NULL,NULL,NULL,NULL,'{"refunded": "1"}',NULL,NULL,NULL,'["approver", "supervisor"]',NULL);
INSERT INTO "signoff_actions" VALUES(1,0,1,1,0,0,0,1896048000.0,56.9,1896049800.0,1896050700.0,1896048600.0,1896048000.0,NULL,NULL,NULL,NULL,-3056.9,1,'act_663cb5556fe48ba402bd410','default','waits','Alice','refund','awaiting_approval','agent',NULL,'70e38cca5899',NULL,NULL,NULL,'[]','refund','key:refund','2e696775df2a6441e0d6057e4efa56622b0c0c0c','4f3f787c60253679e363398823d1a14747ea9b09',NULL,NULL,NULL,NULL,NULL,'[]',NULL,NULL,'87c78297ab6c3bb8c4d94baea91695357942b78d1dd8686eeb0e73aa77beb1f9','44136fa355b3678a','L3','{"seats": ["approver", "supervisor"], "confirmer": null, "barred": ["Alice"], "execute_within": 900.0, "backups": ["supervisor"], "backup_after": 600.0, "widened": false}','Refund 128.00 CNY on A2',NULL,'128.00','CNY',NULL,'signoff-663cb5556fe48ba402bd410','db784f540ae8e2133d3b8b0b3d0c14b9b556793e',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'["approver", "supervisor"]',NULL);
INSERT INTO "signoff_actions" VALUES(1,0,1,0,0,0,0,1896048000.0,33.3,1896049800.0,1896050700.0,1896048900.0,1896048000.0,NULL,NULL,NULL,NULL,-2033.3,1,'act_663cb555955974c498fe114','default','standing:Alice','Alice','email','awaiting_approval','agent',NULL,'7fe784522a87',NULL,NULL,NULL,'[]',NULL,'same:7fe784522a87:f399273ad45a105efe497d27e0b9cf1f7ec47e40','f399273ad45a105efe497d27e0b9cf1f7ec47e40','f399273ad45a105efe497d27e0b9cf1f7ec47e40',NULL,NULL,NULL,NULL,NULL,'[]',NULL,NULL,'015541a47b138ea78f324e38530ef54c45f0cb05bb81ac078357664cda532b68','44136fa355b3678a','L2','{"seats": ["approver"], "confirmer": "Alice", "barred": [], "execute_within": 900.0, "backups": ["supervisor"], "backup_after": 900.0, "widened": false}','Send an email.','body: Hello · to: li@example.com',NULL,NULL,NULL,'signoff-663cb555955974c498fe114','b32680867e9f947c10896c14b092085779ae58c7',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'["approver"]','Alice');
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
INSERT INTO "signoff_attempts" VALUES(0,1,1896048000.0,1896048000.0,'act_663cb5554aedc7024de101d','host:20063','applied',NULL);
INSERT INTO "signoff_attempts" VALUES(0,1,1896048000.0,1896048000.0,'act_663cb555651c9d32148aa52','host:20063','applied',NULL);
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
INSERT INTO "signoff_effects" VALUES('e13a9a39d4723ee5c6dcae65da79e0251df5d02a',NULL,'act_663cb555651c9d32148aa52');
INSERT INTO "signoff_effects" VALUES('e2a297d88bc384e666931ea2970e31435cdaf283',NULL,'act_663cb5554aedc7024de101d');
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
INSERT INTO "signoff_events" VALUES(1,1896048000.0,NULL,'default','','person.added','decision','signoff',NULL,NULL,'66d7e5979144f56fbf09da876126cbc0','{"person": "Bob", "roles": ["approver"]}','12b24f8f3835ff04d7b53719150ad728097119418701e1b1da3ab56d38af560a','13f3425ca51569f1ac4775c74589af23e5663227a24d476ee8dfbd2de197efb1');
INSERT INTO "signoff_events" VALUES(2,1896048000.0,NULL,'default','','person.added','decision','signoff',NULL,NULL,'9032ba8d96a9b1261e64a628058dd754','{"person": "bob", "roles": ["supervisor"]}','b3b0b2c213bf92a529359698be1d93d9148e425cfcdcc23b62b6edd3cc56d623','00d045b963614e36875875c7bd323bc3272e30cbe446da3cf57d58caaefa51e9');
INSERT INTO "signoff_events" VALUES(3,1896048000.0,NULL,'default','','person.added','decision','signoff',NULL,NULL,'9301ad0a9333cbbfcc62f5b0e68b1543','{"person": "sue", "roles": ["Supervisor"]}','05ef5cb704ab81ae63878cab2c693e56cb5219c6a971a73bf10d921019267d6f','e995cd08bd5afb5d744f4b773ee04f8d19604165ef2be6a2a2a20540aa8897a9');
INSERT INTO "signoff_events" VALUES(4,1896048000.0,NULL,'default','','person.added','decision','signoff',NULL,NULL,'f03e80abbb9719b7ff5bd93a5bf0a294','{"person": "alice", "roles": ["approver"]}','5c9bec48d3f48df7d173e4f11f91aa91ccf97137ba092cd9bb2659b3d39109a4','7bff4e4e24018a9d40c2524a7866aa553358ce544f0fcb5ca7cc6a33b56f20f6');
INSERT INTO "signoff_events" VALUES(5,1896048000.0,NULL,'default','','person.added','decision','signoff',NULL,NULL,'ae06a97b21730127e2b2f3f1ae5ea07e','{"person": "dan", "roles": ["approver"]}','ab40a9518ff7d6cdb812eecbf9c0dae4f1b798fa58ee467038fc7ae7bc0072ae','d3b6d901a9bfb5fa7e327cc49fc66cac06e475c14286d39730d10a73eb8e7915');
INSERT INTO "signoff_events" VALUES(6,1896048000.0,NULL,'default','','token.created','decision','signoff',NULL,NULL,'fbcaf10880de79fb0423145a9204ac25','{"token": "tok_663cb55544da7027c4843ba", "of": "person", "name": "dan", "scope": {}}','72e23d9ba96a00d0edd82795ef118e5b3191acd63169bce131984308461e2757','3c536e7130e70314c078db5448d87090b4a1fbfd26775b8d76d84d0d929f803f');
INSERT INTO "signoff_events" VALUES(7,1896048000.0,NULL,'default','','person.disabled','decision','signoff',NULL,NULL,'95e25878a90e048cd09299e49bd2f665','{"person": "dan"}','5bd13203d0d95cbc956919f3e097179f48e75822a480360ded4359c75a06c923','d56a16cc4a66cbbe3dcaa53e071e827fbd54ef04c3706c349a9c56cffa5a189f');
INSERT INTO "signoff_events" VALUES(1,1896048000.0,NULL,'default','done','action.proposed','intent','agent','act_663cb5554aedc7024de101d','9e5388ed4097fdffe071a8f224f8c3fe3fabcab1566f5addf383af9003b8ef67','453a4c3e5dabffea57a3881356f7ed0e','{"tool": "refund", "actor": "Alice", "tier": "L3", "policy_version": "44136fa355b3678a", "reasons": ["It moves 128.00 CNY: L3."], "terms": {"seats": ["approver", "supervisor"], "confirmer": null, "barred": ["Alice"], "execute_within": 900.0, "backups": ["supervisor"], "backup_after": 600.0, "widened": false}}','60c5aeaebf1efd2f482fd441d81f333e4b3c7d49d3dffa679c3e008f9dd77d52','d4a57599ddc176bdea3d2e111bf85dc86f76bb29417a2a7944e71c49fd0d3ccc');
INSERT INTO "signoff_events" VALUES(2,1896048000.0,1896048000.0,'default','done','action.awaiting_approval','intent','policy','act_663cb5554aedc7024de101d','9e5388ed4097fdffe071a8f224f8c3fe3fabcab1566f5addf383af9003b8ef67','8611256172ad4806d6de4e842655c173','{"decide_by": 1896049800.0}','0acc28543a9b68d8813fbf8bdbdec0f6211da722db6b50226264f6052145a878','33bbf1f437496aee0f9b77999690d78810bdd6b83a6ad946deff9d41067b5759');
INSERT INTO "signoff_events" VALUES(3,1896048000.0,NULL,'default','done','vote.approve','decision','person:Bob','act_663cb5554aedc7024de101d','9e5388ed4097fdffe071a8f224f8c3fe3fabcab1566f5addf383af9003b8ef67','7f751989d292e50ec07a304028649e4c','{"subject": "plan", "roles": ["approver"], "channel": "library"}','4bad8663bf5d5cd2f4a8690e900b95490b418b91d242dadf62af62f87e85e5ad','3d2bdd9f23b8baf7009c299b3c5ffc85c4348e211d2908bbedadc56112adc345');
INSERT INTO "signoff_events" VALUES(4,1896048000.0,NULL,'default','done','vote.approve','decision','person:bob','act_663cb5554aedc7024de101d','9e5388ed4097fdffe071a8f224f8c3fe3fabcab1566f5addf383af9003b8ef67','aa7e9d25a56deea6174277307e2fd2ea','{"subject": "plan", "roles": ["supervisor"], "channel": "library"}','7ef036dd38d16c15fad5a155a6f4b04e6466a16b534fcee9bdf2c61b0423c7d7','18ff251660ee5eb20c2471a9bb75cb9143aeaf2326be0ecff0ef03e3d1e04699');
INSERT INTO "signoff_events" VALUES(5,1896048000.0,1896048000.0,'default','done','action.approved','decision','person:bob','act_663cb5554aedc7024de101d','9e5388ed4097fdffe071a8f224f8c3fe3fabcab1566f5addf383af9003b8ef67','c02318f86e17aef8c9b485da13b94e1e','{"execute_by": 1896048900.0, "seating": ["Bob", "bob"], "roles": {"Bob": ["approver"], "bob": ["supervisor"]}}','c94199cdce16b4828a019443bacf8e89b114a3ec3f11a0e471134d52861ad1e5','da6073d6f29a06e6815cd9ebece664d21d71a25ab704cb88abc1b7102beb9884');
INSERT INTO "signoff_events" VALUES(6,1896048000.0,NULL,'default','done','action.executing','execution','executor:host:20063','act_663cb5554aedc7024de101d','9e5388ed4097fdffe071a8f224f8c3fe3fabcab1566f5addf383af9003b8ef67','bb42fa1f0ab77935ade35d1a4a28e6a9','{"item": 0, "attempt": 1, "idempotency_key": "signoff-663cb5554aedc7024de101d"}','7cc75a41433d64bb461ab9f0cf2dd755759a2526169f6847526f5f17e3b29f88','127fb2902c9cdf8404b6fa64ae324e3298a9336abe9dcf8e1032800239e864b1');
INSERT INTO "signoff_events" VALUES(7,1896048000.0,1896048000.0,'default','done','action.succeeded','outcome','executor:host:20063','act_663cb5554aedc7024de101d','9e5388ed4097fdffe071a8f224f8c3fe3fabcab1566f5addf383af9003b8ef67','61ae6d2293cb8550e67d83467fb56194','{}','93d51981736ad4c6aaaa6e1dad3fd7de3056aa8ed99adb128ea74abf95bdbec0','fcd51212424d6aa867deb0d4c80d1f214dcfec786968fbd95fc95618355c38ba');
INSERT INTO "signoff_events" VALUES(8,1896048000.0,NULL,'default','done','action.proposed','intent','agent','act_663cb555651c9d32148aa52','2c0ff8397b7003acf75ea9f52897d47fc400fa293a7fb26c6dc8f5d0b4b5b215','9034e3f5ac87140cb83dc241adca6ae0','{"tool": "refund", "actor": "Alice", "tier": "L3", "policy_version": "44136fa355b3678a", "reasons": ["It moves 1 CNY: L3."], "terms": {"seats": ["approver", "supervisor"], "confirmer": null, "barred": ["Alice"], "execute_within": 900.0, "backups": ["supervisor"], "backup_after": 600.0, "widened": false}}','3dd144f28db793c08d54dd03b051933f28b006eda569edfd737e8b144c0835f4','828aaf4d40a521bda17fb0f5f007a71b3eeb231dd58f155ad4132007379c6862');
INSERT INTO "signoff_events" VALUES(9,1896048000.0,1896048000.0,'default','done','action.awaiting_approval','intent','policy','act_663cb555651c9d32148aa52','2c0ff8397b7003acf75ea9f52897d47fc400fa293a7fb26c6dc8f5d0b4b5b215','b7d1ca417f365c3fdd0091fb64072b71','{"decide_by": 1896049800.0}','15a72256236c8d0e2565ec7247224aadaa78c4c537195935de5684996f7fd1e0','8d1ef986b3d38da9e151be99640ef906efeb14ab30046ffd3f663424340ba9b5');
INSERT INTO "signoff_events" VALUES(10,1896048000.0,NULL,'default','done','vote.approve','decision','person:alice','act_663cb555651c9d32148aa52','2c0ff8397b7003acf75ea9f52897d47fc400fa293a7fb26c6dc8f5d0b4b5b215','7305fa286f5a11a277bdfbd5d5dcf4fe','{"subject": "plan", "roles": ["approver"], "channel": "library"}','b152af344f1cd5a2a96a0f32639521b5899a4fa586b45578bb99991c1f556e3e','d08e08ba09e443f75904e90b9b73b0da5f690b6df41144d152f2f63922114ff5');
INSERT INTO "signoff_events" VALUES(11,1896048000.0,NULL,'default','done','vote.approve','decision','person:bob','act_663cb555651c9d32148aa52','2c0ff8397b7003acf75ea9f52897d47fc400fa293a7fb26c6dc8f5d0b4b5b215','c947da4c34a8ad860b9ec2726f0dca09','{"subject": "plan", "roles": ["supervisor"], "channel": "library"}','eb586e911df1ff5630f7833fcaf6f79b43a323399061fb78800f2e3a0e3f60cf','9599be855f334c9e6129892c72b6c95b6cca0689a866740d52bc8f479eaa8261');
INSERT INTO "signoff_events" VALUES(12,1896048000.0,1896048000.0,'default','done','action.approved','decision','person:bob','act_663cb555651c9d32148aa52','2c0ff8397b7003acf75ea9f52897d47fc400fa293a7fb26c6dc8f5d0b4b5b215','e31580948b1a6ecd61269181cef490ea','{"execute_by": 1896048900.0, "seating": ["alice", "bob"], "roles": {"alice": ["approver"], "bob": ["supervisor"]}}','1873f901c7e8c6ce55462d1c92932b73e2e790e4b0958cec432befb163df2a94','192fdd20ef78cf4e409f827c00371711e58ae32f26340103f5e5f33565ba0ffd');
INSERT INTO "signoff_events" VALUES(13,1896048000.0,NULL,'default','done','action.executing','execution','executor:host:20063','act_663cb555651c9d32148aa52','2c0ff8397b7003acf75ea9f52897d47fc400fa293a7fb26c6dc8f5d0b4b5b215','dfe0c09349bad687d41638f920721885','{"item": 0, "attempt": 1, "idempotency_key": "signoff-663cb555651c9d32148aa52"}','afa94608851280477de2650a5c61ca7bc36ea527301e42f4149b3b27b17ecbde','a3b13dad3bc951229485e26f5ea62d9bd1e5fb56a753b49a0fe14465b9f4cafb');
INSERT INTO "signoff_events" VALUES(14,1896048000.0,1896048000.0,'default','done','action.succeeded','outcome','executor:host:20063','act_663cb555651c9d32148aa52','2c0ff8397b7003acf75ea9f52897d47fc400fa293a7fb26c6dc8f5d0b4b5b215','0c4f33b74dff8a40575360479fa292da','{}','24ed8fae697cb84b1ffc8b3937f897b8ee88e8fb4157abecd7d35e7119d6ab70','fd87a77db2137b220104031200b67d7b43c0f0234eb7a3666457aad51c4c181c');
INSERT INTO "signoff_events" VALUES(1,1896048000.0,NULL,'default','waits','action.proposed','intent','agent','act_663cb5556fe48ba402bd410','87c78297ab6c3bb8c4d94baea91695357942b78d1dd8686eeb0e73aa77beb1f9','8d25327db856684e1a40b0a6bb8adebb','{"tool": "refund", "actor": "Alice", "key": "refund", "tier": "L3", "policy_version": "44136fa355b3678a", "reasons": ["It moves 128.00 CNY: L3."], "terms": {"seats": ["approver", "supervisor"], "confirmer": null, "barred": ["Alice"], "execute_within": 900.0, "backups": ["supervisor"], "backup_after": 600.0, "widened": false}}','e24e4694f61eaab38526a3e9ca70d36f2faa3650c141f012fede0422224616c5','f68328b52f2f891116e884cfc2c7a473d4734c5706a560886f45b042335c4e7a');
INSERT INTO "signoff_events" VALUES(2,1896048000.0,1896048000.0,'default','waits','action.awaiting_approval','intent','policy','act_663cb5556fe48ba402bd410','87c78297ab6c3bb8c4d94baea91695357942b78d1dd8686eeb0e73aa77beb1f9','6a9918672e8452e90c088525635fa2f6','{"decide_by": 1896049800.0}','aee54872df3af7079d23e3714b8e0813ed08cca81317d4bf4eeeb233646a7c5e','0066eb95e4134482b495f04190cdf888e9510bd9d9d83e49246bf514cd0c5e52');
INSERT INTO "signoff_events" VALUES(3,1896048000.0,NULL,'default','waits','vote.approve','decision','person:Bob','act_663cb5556fe48ba402bd410','87c78297ab6c3bb8c4d94baea91695357942b78d1dd8686eeb0e73aa77beb1f9','6e59a1d468e84ac7d678119cc9aca4b6','{"subject": "plan", "roles": ["approver"], "channel": "library"}','08f2d217fd4d9fd8e56974b7ea2689e59bcac5f05239fa7901201cf6237a9ba5','1fb3c7dbd22312c71ff44ba961769c269faefe1a645cfaee94f3ddce1b5bb185');
INSERT INTO "signoff_events" VALUES(4,1896048000.0,1896048000.0,'default','waits','question.asked','intent','agent',NULL,NULL,'9a9339a3b61547013417e904d3777233','{"question": "qst_663cb55591de5fbf619e092", "kind": "clarification", "text": "Which day?", "until": 1896134400.0, "options": [], "fills": {}, "candidates": [], "steps": [], "roles_needed": []}','cdf55e0229a53192039de9f542d7fab17be47352c641e7f6a7a1ad52eec0a3c8','5c722c809ea1896ffa23cb93161b3bbbd74804113d07f1b62dcecb69c93e4578');
INSERT INTO "signoff_events" VALUES(1,1896048000.0,NULL,'default','standing:Alice','action.proposed','intent','agent','act_663cb555955974c498fe114','015541a47b138ea78f324e38530ef54c45f0cb05bb81ac078357664cda532b68','ea11e40c8abd7b447e516e16077e50fb','{"tool": "email", "actor": "Alice", "tier": "L2", "policy_version": "44136fa355b3678a", "reasons": ["The tool is declared as external: L2."], "terms": {"seats": ["approver"], "confirmer": "Alice", "barred": [], "execute_within": 900.0, "backups": ["supervisor"], "backup_after": 900.0, "widened": false}}','1a2b0056f7c8a52746b1cb76146718fb53ce9ffe3deb4f9eab89f5d763776b1c','93c1b27a97850f3610be83a017fca11d6508c81ec9cd108e68f8c4f22a4b4815');
INSERT INTO "signoff_events" VALUES(2,1896048000.0,1896048000.0,'default','standing:Alice','action.awaiting_approval','intent','policy','act_663cb555955974c498fe114','015541a47b138ea78f324e38530ef54c45f0cb05bb81ac078357664cda532b68','7533f9cbc4a3163944c8a389bd8fb964','{"decide_by": 1896049800.0}','d2cad28ea84b9dcfb3326afc74e8ae3a9c5f64cc59847db14a5299f7eedbc7d3','0efc356344c86163ccded97c6096c411dad2357e3a0bec13f41e8f927bbc04a4');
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
INSERT INTO "signoff_people" VALUES(NULL,0,'default','Bob','["approver"]',NULL,NULL,NULL);
INSERT INTO "signoff_people" VALUES(NULL,0,'default','bob','["supervisor"]',NULL,NULL,NULL);
INSERT INTO "signoff_people" VALUES(NULL,0,'default','sue','["Supervisor"]',NULL,NULL,NULL);
INSERT INTO "signoff_people" VALUES(NULL,0,'default','alice','["approver"]',NULL,NULL,NULL);
INSERT INTO "signoff_people" VALUES(NULL,1,'default','dan','["approver"]',NULL,NULL,NULL);
CREATE TABLE signoff_plans (
	action_id TEXT NOT NULL, 
	envelope TEXT NOT NULL, 
	sealed TEXT, 
	PRIMARY KEY (action_id)
);
INSERT INTO "signoff_plans" VALUES('act_663cb5554aedc7024de101d','{"args":{"amount":"128.00","order_id":"A1"},"head":{"action":"act_663cb5554aedc7024de101d","actor":"Alice","batch":null,"compensation":null,"computed":true,"declared":["money"],"dedupes_for":null,"effects":["money"],"evidence":{},"format":1,"goal":null,"idempotency_key":"signoff-663cb5554aedc7024de101d","nonce":"8d99f0fd1a4e16fb3d19ef9a8c34f133","policy_version":"44136fa355b3678a","read_at":"2030-01-31T00:00:00.000000Z","reasons":[{"say":"{why}: {tier}.","with":{"tier":"L3","why":{"say":"It moves {amount}","with":{"amount":"128.00 CNY"}}}}],"reconciler":false,"requires_role":null,"reversible":false,"schema":"0ee1d699b44289df4db74fb9bdbb739d","task":"done","tenant":"default","terms":{"backup_after":600,"backups":["supervisor"],"barred":["Alice"],"confirmer":null,"execute_within":900,"seats":["approver","supervisor"],"widened":false},"tier":"L3","tool":"refund","tool_version":"70e38cca5899","valid_until":"2030-01-31T00:45:00.000000Z"},"preview":{"amount":{"amount":"128.00","currency":"CNY"},"summary":"Refund 128.00 CNY on A1","targets":[{"id":"A1","type":"order","version":1}]}}',NULL);
INSERT INTO "signoff_plans" VALUES('act_663cb555651c9d32148aa52','{"args":{"amount":"1","order_id":"A1"},"head":{"action":"act_663cb555651c9d32148aa52","actor":"Alice","batch":null,"compensation":null,"computed":true,"declared":["money"],"dedupes_for":null,"effects":["money"],"evidence":{},"format":1,"goal":null,"idempotency_key":"signoff-663cb555651c9d32148aa52","nonce":"b001b6ef4d4d8a62a9a02c55d65e7a29","policy_version":"44136fa355b3678a","read_at":"2030-01-31T00:00:00.000000Z","reasons":[{"say":"{why}: {tier}.","with":{"tier":"L3","why":{"say":"It moves {amount}","with":{"amount":"1 CNY"}}}}],"reconciler":false,"requires_role":null,"reversible":false,"schema":"0ee1d699b44289df4db74fb9bdbb739d","task":"done","tenant":"default","terms":{"backup_after":600,"backups":["supervisor"],"barred":["Alice"],"confirmer":null,"execute_within":900,"seats":["approver","supervisor"],"widened":false},"tier":"L3","tool":"refund","tool_version":"70e38cca5899","valid_until":"2030-01-31T00:45:00.000000Z"},"preview":{"amount":{"amount":"1","currency":"CNY"},"summary":"Refund 1 CNY on A1","targets":[{"id":"A1","type":"order","version":1}]}}',NULL);
INSERT INTO "signoff_plans" VALUES('act_663cb5556fe48ba402bd410','{"args":{"amount":"128.00","order_id":"A2"},"head":{"action":"act_663cb5556fe48ba402bd410","actor":"Alice","batch":null,"compensation":null,"computed":true,"declared":["money"],"dedupes_for":null,"effects":["money"],"evidence":{},"format":1,"goal":null,"idempotency_key":"signoff-663cb5556fe48ba402bd410","nonce":"f3c386e50bdda4662b51026ab75d23bb","policy_version":"44136fa355b3678a","read_at":"2030-01-31T00:00:00.000000Z","reasons":[{"say":"{why}: {tier}.","with":{"tier":"L3","why":{"say":"It moves {amount}","with":{"amount":"128.00 CNY"}}}}],"reconciler":false,"requires_role":null,"reversible":false,"schema":"0ee1d699b44289df4db74fb9bdbb739d","task":"waits","tenant":"default","terms":{"backup_after":600,"backups":["supervisor"],"barred":["Alice"],"confirmer":null,"execute_within":900,"seats":["approver","supervisor"],"widened":false},"tier":"L3","tool":"refund","tool_version":"70e38cca5899","valid_until":"2030-01-31T00:45:00.000000Z"},"preview":{"amount":{"amount":"128.00","currency":"CNY"},"summary":"Refund 128.00 CNY on A2","targets":[{"id":"A2","type":"order","version":1}]}}',NULL);
INSERT INTO "signoff_plans" VALUES('act_663cb555955974c498fe114','{"args":{"body":"Hello","to":"li@example.com"},"head":{"action":"act_663cb555955974c498fe114","actor":"Alice","batch":null,"compensation":null,"computed":false,"declared":["external"],"dedupes_for":null,"effects":["external"],"evidence":{},"format":1,"goal":null,"idempotency_key":"signoff-663cb555955974c498fe114","nonce":"40b96bd3d40e9018c3a524a25e50dd9e","policy_version":"44136fa355b3678a","read_at":"2030-01-31T00:00:00.000000Z","reasons":[{"say":"{why}: {tier}.","with":{"tier":"L2","why":{"say":"The tool is declared as {effects}","with":{"effects":{"say":"external","with":{}}}}}}],"reconciler":false,"requires_role":null,"reversible":false,"schema":"2734ed591a7df5fecd4fc9a74ea4eef6","task":"standing:Alice","tenant":"default","terms":{"backup_after":900,"backups":["supervisor"],"barred":[],"confirmer":"Alice","execute_within":900,"seats":["approver"],"widened":false},"tier":"L2","tool":"email","tool_version":"7fe784522a87","valid_until":"2030-01-31T00:45:00.000000Z"},"preview":{"summary":"Send an email.","targets":[]}}',NULL);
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
INSERT INTO "signoff_questions" VALUES(1896048000.0,1896134400.0,NULL,'qst_663cb55591de5fbf619e092','default','waits','clarification','open','Which day?','agent','Alice','{"options": [], "form": null, "fills": {}, "category": null, "evidence": null, "candidates": [], "steps": [], "roles_needed": []}',NULL,NULL,NULL,'day','key:day','1e19438c162499ccd7c29ce3a5b907534ac109c3',NULL,NULL,NULL,NULL);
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
INSERT INTO "signoff_schemas" VALUES('0ee1d699b44289df4db74fb9bdbb739d','{"additionalProperties": false, "properties": {"order_id": {"title": "Order Id", "type": "string"}, "amount": {"anyOf": [{"type": "number"}, {"type": "string"}], "title": "Amount"}}, "required": ["order_id", "amount"], "type": "object"}');
INSERT INTO "signoff_schemas" VALUES('2734ed591a7df5fecd4fc9a74ea4eef6','{"additionalProperties": false, "properties": {"to": {"title": "To", "type": "string"}, "body": {"title": "Body", "type": "string"}}, "required": ["to", "body"], "type": "object"}');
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
INSERT INTO "signoff_tasks" VALUES(7,0,NULL,0,0,1896048000.0,NULL,NULL,1,0,'default','','','d56a16cc4a66cbbe3dcaa53e071e827fbd54ef04c3706c349a9c56cffa5a189f',NULL,NULL,NULL,'agent',NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "signoff_tasks" VALUES(14,0,NULL,0,0,1896048000.0,NULL,NULL,1,0,'default','done','Alice','fd87a77db2137b220104031200b67d7b43c0f0234eb7a3666457aad51c4c181c',NULL,NULL,NULL,'agent',NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "signoff_tasks" VALUES(4,0,NULL,0,0,1896048000.0,NULL,NULL,1,0,'default','waits','Alice','5c722c809ea1896ffa23cb93161b3bbbd74804113d07f1b62dcecb69c93e4578',NULL,NULL,NULL,'agent',NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "signoff_tasks" VALUES(2,0,NULL,0,0,1896048000.0,NULL,NULL,1,0,'default','standing:Alice','Alice','0efc356344c86163ccded97c6096c411dad2357e3a0bec13f41e8f927bbc04a4',NULL,NULL,NULL,'agent',NULL,NULL,NULL,NULL,NULL,NULL,NULL);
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
INSERT INTO "signoff_tokens" VALUES(1896048000.0,NULL,NULL,'tok_663cb55544da7027c4843ba','f68ae144dd63a812f56f479b09211490b72129cc5b8115b1807e108e4bba9c9f','default','person','dan','{}','signoff');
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
INSERT INTO "signoff_votes" VALUES(1896048000.0,1,'act_663cb5554aedc7024de101d','plan','Bob','9e5388ed4097fdffe071a8f224f8c3fe3fabcab1566f5addf383af9003b8ef67','["approver"]','library',NULL,NULL);
INSERT INTO "signoff_votes" VALUES(1896048000.0,1,'act_663cb5554aedc7024de101d','plan','bob','9e5388ed4097fdffe071a8f224f8c3fe3fabcab1566f5addf383af9003b8ef67','["supervisor"]','library',NULL,NULL);
INSERT INTO "signoff_votes" VALUES(1896048000.0,1,'act_663cb555651c9d32148aa52','plan','alice','2c0ff8397b7003acf75ea9f52897d47fc400fa293a7fb26c6dc8f5d0b4b5b215','["approver"]','library',NULL,NULL);
INSERT INTO "signoff_votes" VALUES(1896048000.0,1,'act_663cb555651c9d32148aa52','plan','bob','2c0ff8397b7003acf75ea9f52897d47fc400fa293a7fb26c6dc8f5d0b4b5b215','["supervisor"]','library',NULL,NULL);
INSERT INTO "signoff_votes" VALUES(1896048000.0,1,'act_663cb5556fe48ba402bd410','plan','Bob','87c78297ab6c3bb8c4d94baea91695357942b78d1dd8686eeb0e73aa77beb1f9','["approver"]','library',NULL,NULL);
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
